// The builder's own bookkeeping, and what can be settled only once the whole site is known.
#include "frontend/builder.h"

#include <algorithm>
#include <iterator>

#include "frontend/exact_marks.h"
#include "ir/analysis/reductions.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using ir::Op;

using ir::Sharing;

namespace {

constexpr std::size_t most_operations = 2'000'000;
constexpr std::size_t most_symbols = 50'000;

bool is_integer_arithmetic(const ir::Expr& expr) {
  return !ir::any(expr, [](const ir::Expr& node) {
    return node->op == Op::Call || !(node->type.is_integer() || node->type.kind == ir::Kind::Bool);
  });
}

std::vector<ir::Expr*> expressions_of(ir::Symbol& symbol) {
  std::vector<ir::Expr*> result;
  for (auto* expr : {&symbol.size, &symbol.definition})
    if (*expr) result.push_back(&**expr);
  for (ir::Axis& axis : symbol.axes)
    if (axis.extent) result.push_back(&*axis.extent);
  return result;
}

}  // namespace

Builder::Builder(const Unit& unit, Usage& usage, const Kernel& kernel,
                 const Surroundings& surroundings, Extent site)
    : unit_(unit),
      usage_(usage),
      kernel_(kernel),
      surroundings_(surroundings),
      site_(site),
      scope_(unit, kernel, surroundings, site.begin),
      premises_(unit, site.begin),
      current_(location_of(site.begin)),
      comments_taken_(site.begin) {
  region_.kernel = kernel.function->getNameAsString();
  region_.in_team = surroundings.in_team;
  region_.wraps = unit.context.getLangOpts().isSignedOverflowDefined();
  region_.ignores_types = unit.ignores_types;
  Frame& frame = frames_.emplace_back(Frame{.function = kernel.function});
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(kernel.function);
  if (method && method->isImplicitObjectMemberFunction()) {
    frame.self = share({Outside{.spelling = "*this",
                                .type = method->getFunctionObjectParameterType(),
                                .sharing = Sharing::Any,
                                .arrow = ""}});
  }
}

void Builder::refuse(Message message, const std::string& argument) const {
  if (frames_.size() == 1) throw Refusal{message, current_, argument};
  throw Refusal{message, frames_[1].call, argument, current_};
}

void Builder::spend() {
  if (++work_ > most_operations) refuse(Message::Limit, "2000000 operations after inlining");
  if (region_.symbols.size() > most_symbols)
    refuse(Message::Limit, "50000 variables after inlining");
}

const clang::ValueDecl* Builder::source_of(SymbolId id) const {
  if (origins_.contains(id)) return origins_.at(id).decl;
  return sources_.contains(id) ? sources_.at(id) : nullptr;
}

ir::Type Builder::type_of(clang::QualType type) {
  if (type.isVolatileQualified() || type->isAtomicType())
    refuse(Message::Volatile, type.getAsString());
  if (const auto known = types_.find(type.getTypePtr()); known != types_.end())
    return known->second;
  const auto result = scope_.type(type);
  if (!result) refuse(Message::Type, type.getAsString(unit_.context.getPrintingPolicy()));
  premises_.rely_on(type);
  return types_[type.getTypePtr()] = *result;
}

ir::Block Builder::nested(Action action) {
  ir::Block result;
  const llvm::SaveAndRestore inner(block_, &result);
  action();
  return result;
}

void Builder::append(ir::Block block) { std::ranges::move(block, std::back_inserter(*block_)); }

ir::SymbolId Builder::add_local(const std::string& name, const ir::Type& type) {
  return region_.add({.name = name.empty() ? "value" : name, .type = type});
}

// A variable that is never assigned again.
ir::Expr Builder::declare(const std::string& name, const Expr& value) {
  const SymbolId id = add_local(name, value->type);
  emit(ir::Declare{id, value});
  stable_.insert(id);
  values_[id] = value;
  return region_.read(id);
}

// An expression that will still have the value that this one has now.
ir::Expr Builder::pin(const std::string& name, const Expr& value) {
  return is_stable(value) ? value : declare(name, value);
}

// With the first values of the constant Locals in their place, to a depth that keeps it small.
ir::Expr Builder::with_values(Expr expr) const {
  for (int round = 0; round < 8 && ir::node_count(expr) < 1000; ++round)
    expr = ir::substitute(expr, values_);
  return expr;
}

bool Builder::is_stable(const Expr& expr) const {
  return !ir::any(expr, [&](const Expr& node) {
    return node->op == Op::Read && !stable_.contains(node->symbol);
  });
}

bool Builder::is_invariant(const Expr& expr) const {
  return is_stable(expr) && !ir::any(expr, [&](const Expr& node) {
           return node->op == Op::Read &&
                  !(origins_.contains(node->symbol) && origins_.at(node->symbol).variable);
         });
}

bool Builder::may_change(const Expr& expr, const std::set<SymbolId>& written) const {
  // The language lets no floating store change an integer, or the reverse, except through bytes.
  const auto overlap = [&](const ir::Symbol& a, const ir::Symbol& b) {
    return a.sharing != Sharing::None && b.sharing != Sharing::None &&
           (unit_.ignores_types || a.type.is_integer() == b.type.is_integer() ||
            std::min(a.type.bits, b.type.bits) == 8);
  };
  return ir::any(expr, [&](const Expr& node) {
    return node->op == Op::Read && std::ranges::any_of(written, [&](SymbolId id) {
             return id == node->symbol || overlap(region_[id], region_[node->symbol]);
           });
  });
}

// Whether a symbol may be another name for a global or a member that counts a loop.
bool Builder::may_be_counter(SymbolId id, SymbolId counter) const {
  const ir::Symbol& symbol = region_[id];
  if (id == counter || symbol.sharing == Sharing::None || symbol.sharing == Sharing::Restrict ||
      (symbol.type.bits != 8 && !unit_.ignores_types &&
       (!symbol.type.is_integer() || symbol.type.bits != region_[counter].type.bits)))
    return false;
  const clang::ValueDecl* decl = source_of(id);
  if (!decl || decl->hasAttrs() || clang::declaresSameEntity(decl, source_of(counter))) return true;
  const clang::QualType type = decl->getType();
  return !unit_.context.getBaseElementType(type)->isIntegralOrEnumerationType() &&
         std_argument(type.getNonReferenceType(), "vector").isNull() &&
         std_argument(type.getNonReferenceType(), "array").isNull();
}

// Whether another thread may read what the site leaves in this variable. Null stands for memory
// that no variable of the kernel owns.
bool Builder::is_seen_by_team(const clang::VarDecl* variable) const {
  if (!surroundings_.in_team) return false;
  return !variable || (unit_.position(variable->getLocation()) < surroundings_.team_begin &&
                       !surroundings_.privates.contains(variable));
}

// Whether a name in a clause means this object, and not another of the same name.
bool Builder::is_meant(const std::string& name, const clang::ValueDecl* decl,
                       const std::string& spelling) const {
  if (!decl || decl->getNameAsString() != name) return false;
  const clang::NamedDecl* found = scope_.find(name);
  if (!found) return llvm::isa<clang::FieldDecl>(decl);
  const llvm::StringRef object = llvm::StringRef(spelling).ltrim('*');
  return found->getCanonicalDecl() == decl->getCanonicalDecl() &&
         (llvm::isa<clang::VarDecl>(found) || object == name || object == "this->" + name ||
          object.ends_with(", *this)") || object == "this");
}

// An integer expression from before the site, if it has the same value here.
std::optional<ir::Expr> Builder::integer_formula(const clang::Expr* source) {
  if (source == nullptr || source->HasSideEffects(unit_.context)) return std::nullopt;
  try {
    const llvm::SaveAndRestore place(current_);
    Expr result;
    if (!nested([&] { result = number(source); }).empty() || !is_integer_arithmetic(result))
      return std::nullopt;
    return result;
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

std::optional<ir::Expr> Builder::invariant(const clang::Expr* source) {
  auto result = integer_formula(source);
  if (!result || !is_invariant(*result)) return std::nullopt;
  premises_.rely_on_text(unit_.extent(source));
  return result;
}

// `*p` is a scalar of its own only if `p` is not also a field.
void Builder::unite_pointees() {
  const ir::Uses used = ir::uses(region_.body);
  std::erase_if(pointees_, [&](const auto& entry) { return !used.contains(entry.second); });
  if (pointees_.empty()) return;
  ir::rewrite(region_.body, [&](const Expr& node) {
    const auto found = node->op == Op::Read ? pointees_.find(node->symbol) : pointees_.end();
    return found == pointees_.end() ? node : region_.read(found->second, {ir::integer(0)});
  });
}

void Builder::check_invariants() {
  const ir::Uses used = ir::uses(region_.body);
  for (const auto& [property, field] : properties_)
    if (swapped_.contains(field) && used.contains(property)) refuse(Message::Swap);
  for (const SymbolId id : swapped_) region_[id].size.reset();
  for (const Expr& index : fixed_indices_)
    if (may_change(index, ir::assigned(region_.body)))
      refuse(Message::TableOfObjects, "this array");
  for (const SymbolId id : used.written) {
    for (const Expr* expr : expressions_of(region_[id]))
      if (ir::any(*expr, [&](const Expr& node) {
            return node->op == Op::Read &&
                   (used.written.contains(node->symbol) || pointees_.contains(node->symbol) ||
                    (properties_.contains(node->symbol) &&
                     swapped_.contains(properties_.at(node->symbol))));
          }))
        refuse(Message::ArraySize, region_[id].name);
  }
  ir::visit(region_.body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    if (!loop) return;
    const auto written = ir::assigned(loop->body);
    for (const auto& [pointee, field] : pointees_)
      if (written.contains(field) &&
          (ir::mentions(loop->first, field) || ir::mentions(loop->bound, field)))
        refuse(Message::PointerUse);
  });
}

// Whether its name, in one of the kernel's clauses, means this symbol.
bool Builder::is_own(SymbolId id) const {
  const clang::ValueDecl* decl = source_of(id);
  return origins_.contains(id) ? is_meant(decl->getNameAsString(), decl, origins_.at(id).spelling)
                               : site_.holds(unit_.position(decl->getLocation()));
}

// A compiler may fuse a product with a sum in any function that is not marked as exact.
void Builder::note_arithmetic(Op op, const ir::Type& type) {
  if (type.kind != ir::Kind::Floating && type.kind != ir::Kind::Complex) return;
  const clang::FunctionDecl* function = frames_.back().function;
  if (is_marked_exact(unit_, kernel_.function, function)) return;
  std::set<Op>& seen = arithmetic_[function];
  seen.insert(op == Op::Subtract ? Op::Add : op == Op::Divide ? Op::Multiply : op);
  // Its callees' products may be inlined into it.
  const bool has_product = std::ranges::any_of(
      arithmetic_, [](const auto& each) { return each.second.contains(Op::Multiply); });
  if (has_product && seen.contains(Op::Add)) facts_.inlines_arithmetic = true;
}

void Builder::describe_externals() {
  const ir::Uses used = ir::uses(region_.body);

  std::set<SymbolId> results;
  ir::visit(region_.body, [&](const ir::Stmt& stmt) {
    if (const auto* store = stmt.as<ir::Assign>();
        store && !scratch_stores_.contains(&*store->target))
      results.insert(store->target->symbol);
  });
  // Definitions bring in further symbols, which may have definitions of their own.
  for (std::size_t n = 0; n < region_.symbols.size(); ++n) {
    const auto id = static_cast<SymbolId>(n);
    if (!origins_.contains(id) || properties_.contains(id)) continue;
    const Outside origin = origins_.at(id);
    ir::Symbol& symbol = region_[id];
    const clang::VarDecl* variable = origin.variable;
    const bool owns = origin.sharing == Sharing::None && symbol.sharing == Sharing::None;
    if (variable && owns && used.written.contains(id))
      symbol.live_out = usage_.live_after(variable, site_);
    apply_scratch(id);
    symbol.is_private =
        symbol.is_field() && std::ranges::any_of(private_, [&](const clang::VarDecl* decl) {
          return decl == origin.decl || decl == variable ||
                 llvm::is_contained(llvm::make_first_range(origin.owners), decl);
        });
    if (used.written.contains(id) && !results.contains(id)) symbol.live_out = false;
    if (swapped_.contains(id) || is_seen_by_team(owns ? variable : nullptr)) symbol.live_out = true;
    symbol.is_reentered = symbol.is_reentered && !symbol.live_out;
    if (const clang::Expr* value = first_value(id)) symbol.definition = invariant(value);
  }

  for (const SymbolId id : used.written) {
    const clang::ValueDecl* decl = source_of(id);
    if (!decl || region_[id].is_field() || region_[id].type.is_integer()) continue;
    char operation = reductions_.contains(decl) ? reductions_.at(decl) : '\0';
    const auto named = kernel_.pragma->reductions.find(decl->getNameAsString());
    const bool everywhere = named != kernel_.pragma->reductions.end() && is_own(id);
    if (everywhere) operation = named->second;
    if (operation != '+' && operation != '*') continue;
    region_.reductions[id] = operation == '+' ? Op::Add : Op::Multiply;
    if (everywhere || !regroups_too_much(id)) continue;
    // A site of several statements is tried again with fewer, and the clause then keeps its use.
    if (region_.body.front().location.line != region_.body.back().location.line)
      refuse(Message::Statement, "a sum that only some of its loops may regroup");
    region_.reductions.erase(id);
  }
}

// A `reduction` clause that covers one statement.
void Builder::permit_regrouping(const clang::ValueDecl* decl, char operation,
                                const ir::Stmt& stmt) {
  reductions_[decl] = operation;
  ir::visit(stmt, [&](const ir::Stmt& inner) {
    if (const auto* store = inner.as<ir::Assign>();
        store && source_of(store->target->symbol) == decl)
      regroupable_.emplace(&*store->value, store->value);
  });
}

// A region's permission holds for all its loops, so it cannot be given if one has no clause.
bool Builder::regroups_too_much(SymbolId id) const {
  bool found = false;
  ir::visit(region_.body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    const auto reduction = loop ? ir::reduction_of(region_, loop->body, id) : std::nullopt;
    if (!reduction || reduction->op != region_.reductions.at(id)) return;
    ir::visit(loop->body, [&](const ir::Stmt& inner) {
      const auto* store = inner.as<ir::Assign>();
      if (store && store->target->symbol == id && !regroupable_.contains(&*store->value))
        found = true;
    });
  });
  return found;
}

void Builder::add_facts(const clang::Expr* condition, bool value) {
  condition = condition->IgnoreParens();
  if (const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(condition);
      cast && cast->getSubExpr()->isKnownToHaveBooleanValue())
    return add_facts(cast->getSubExpr(), value);
  const auto* logic = llvm::dyn_cast<clang::BinaryOperator>(condition);
  if (logic && logic->getOpcode() == (value ? clang::BO_LAnd : clang::BO_LOr)) {
    add_facts(logic->getLHS(), value);
    add_facts(logic->getRHS(), value);
    return;
  }
  std::optional<Expr> fact = invariant(condition);
  if (fact && (*fact)->op == Op::Convert && (*fact)->operands[0]->type == ir::bool_type())
    fact = Expr((*fact)->operands[0]);
  if (!fact || (*fact)->type != ir::bool_type() || ir::constant_value(*fact)) return;
  region_.facts.push_back(value ? *fact : ir::negation(*fact));
}

// Attempts that were given up leave symbols behind.
void Builder::drop_unused_symbols() {
  const ir::Uses used = ir::uses(region_.body);
  std::set<SymbolId> kept;
  std::function<void(SymbolId)> keep;
  const auto keep_reads = [&](const Expr& expr) {
    ir::visit(expr, [&](const Expr& node) {
      if (node->op == Op::Read) keep(node->symbol);
    });
  };
  keep = [&](SymbolId id) {
    if (kept.insert(id).second)
      for (const Expr* expr : expressions_of(region_[id])) keep_reads(*expr);
  };
  std::ranges::for_each(used.read, keep);
  std::ranges::for_each(used.written, keep);
  if (region_.declined) keep_reads(*region_.declined);
  std::erase_if(region_.facts, [&](const Expr& fact) {
    return !ir::any(fact, [&](const Expr& node) {
      return node->op == Op::Read && kept.contains(node->symbol);
    });
  });
  std::ranges::for_each(region_.facts, keep_reads);

  std::map<SymbolId, SymbolId> names;
  const std::deque<ir::Symbol> all = std::exchange(region_.symbols, {});
  for (const SymbolId id : kept) names[id] = region_.add(all[static_cast<std::size_t>(id)]);
  const auto rename = [&](Expr& expr) {
    expr = ir::rewrite(expr, [&](const Expr& node) {
      return node->op == Op::Read ? ir::read(names.at(node->symbol), node->type, node->operands)
                                  : node;
    });
  };
  ir::rename(region_.body, names);
  std::ranges::for_each(region_.facts, rename);
  if (region_.declined) rename(*region_.declined);
  for (ir::Symbol& symbol : region_.symbols)
    for (Expr* expr : expressions_of(symbol)) rename(*expr);
  for (const auto& [id, op] : std::exchange(region_.reductions, {}))
    region_.reductions[names.at(id)] = op;
}

ir::Region Builder::finish() {
  current_ = location_of(site_.begin);
  region_.location = region_.body.front().location;
  region_.location.last_line =
      static_cast<int>(unit_.sources.getExpansionLineNumber(location_of(site_.end - 1)));
  for (ir::Stmt& stmt : entry_) stmt.location = region_.body.front().location;
  region_.body.insert(region_.body.begin(), entry_.begin(), entry_.end());
  if (unit_.has_catalog) mark_sums();
  unite_pointees();
  resolve_item_swaps();
  unite_items();
  check_invariants();
  check_borrowed_view();
  decline_optional_statements();
  see_through_copies();
  const FunctionUsage& usage = usage_.of(kernel_.function);
  if (!usage.irregular && !usage.has_switch)
    for (const Guard& guard : surroundings_.guards) add_facts(guard.condition, guard.value);
  describe_externals();
  find_work_arrays();
  drop_unused_symbols();

  // A macro or a branch anywhere in the function may change or read one of its variables.
  premises_.rely_on_text(site_);
  const Extent body = unit_.extent(kernel_.function->getBody());
  premises_.rely_on_branches(body);
  premises_.rely_on_statement_macros(body);
  region_.premises = premises_.premises;
  region_.vector_math = kernel_.pragma->vector_math;
  region_.hints = hints_of(*kernel_.pragma, kernel_.function);
  return std::move(region_);
}

}  // namespace stencilcc::frontend
