// Blocks, declarations and switches.
#include <clang/AST/Attr.h>
#include <clang/AST/StmtOpenMP.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include "frontend/builder.h"
#include "frontend/jumps.h"
#include "frontend/layout.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::QualType;
using clang::Stmt;
using clang::VarDecl;
using ir::Op;
using llvm::dyn_cast;
using llvm::isa;

namespace {

std::string without_markers(llvm::StringRef comment) {
  if (comment.consume_front("/*")) comment.consume_back("*/");
  std::string result;
  while (!comment.empty()) {
    const auto [line, rest] = comment.split('\n');
    const llvm::StringRef text = line.trim().ltrim("/*").trim().rtrim("\\").rtrim();
    if (!text.empty()) result += (result.empty() ? "" : "\n") + text.str();
    comment = rest;
  }
  return result;
}

void add_comment(std::string& comment, const std::string& more) {
  comment += (comment.empty() || more.empty() ? "" : "\n") + more;
}

// A statement that copies one pointer to another.
struct PointerCopy {
  const VarDecl* variable = nullptr;
  const clang::Expr* target = nullptr;  // None for a declaration.
  const clang::Expr* source = nullptr;
};

std::optional<PointerCopy> pointer_copy(const Stmt* stmt) {
  PointerCopy result;
  const auto* declaration = dyn_cast<clang::DeclStmt>(stmt);
  const auto* assignment = dyn_cast<clang::BinaryOperator>(stmt);
  if (declaration && declaration->isSingleDecl()) {
    result.variable = dyn_cast<VarDecl>(declaration->getSingleDecl());
    if (result.variable) result.source = result.variable->getInit();
  } else if (assignment && assignment->getOpcode() == clang::BO_Assign) {
    result = {variable_of(assignment->getLHS()), assignment->getLHS(), assignment->getRHS()};
  }
  if (!result.source || !result.source->getType()->isPointerType()) return std::nullopt;
  result.source = result.source->IgnoreParenImpCasts();
  const bool named =
      isa<clang::DeclRefExpr, clang::MemberExpr, clang::UnaryOperator, clang::ArraySubscriptExpr>(
          result.source);
  return named && result.source->isLValue() && result.source->getType()->isPointerType()
             ? std::optional(result)
             : std::nullopt;
}

}  // namespace

std::size_t Builder::add(Statements statements) {
  if (const std::size_t count = rotation(statements)) return count;
  try {
    if (!set_pointer(statements.front())) statement(statements.front());
  } catch (const std::overflow_error&) {
    refuse(Message::Limit, "64 bits for the constants in a subscript or a bound");
  }
  return 1;
}

void Builder::sequence(Statements statements) {
  while (!statements.empty()) statements = statements.drop_front(add(statements));
}

void Builder::scoped(Action action) {
  const auto forget = llvm::make_scope_exit([this, outer = declared_.size()] {
    while (declared_.size() > outer) {
      const VarDecl* decl = declared_.back();
      declared_.pop_back();
      // A pointer that the block has set has no one value after it.
      if (llvm::is_contained(declared_, decl))
        bindings_[decl] = {};
      else
        bindings_.erase(decl);
    }
  });
  action();
}

void Builder::bind(const VarDecl* decl, Value value) {
  bindings_[decl] = {std::move(value), loop_depth_};
  declared_.push_back(decl);
}

ir::Block Builder::block(const Stmt* source) {
  return nested([&] {
    if (source) scoped([&] { statement(source); });
  });
}

std::string Builder::take_comments(Position before) {
  std::string result;
  const auto& comments = unit_.directives.comments;
  for (auto next = comments.lower_bound(comments_taken_);
       next != comments.end() && next->first < std::min(before, site_.end); ++next) {
    add_comment(result, without_markers(unit_.text({next->first, next->second})));
    comments_taken_ = next->second;
  }
  return result;
}

void Builder::statement(const Stmt* source) {
  const llvm::SaveAndRestore place(current_, source->getBeginLoc());
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  if (depth_ > 1000) refuse(Message::Limit, "1000 levels of nesting");
  spend();
  if (frames_.size() > 1 || isa<clang::CompoundStmt>(source)) return dispatch(source);

  const Extent extent = unit_.extent(source);
  const auto line_of = [&](Position at) {
    return static_cast<int>(unit_.sources.getExpansionLineNumber(location_of(at)));
  };
  const auto column = static_cast<int>(unit_.sources.getExpansionColumnNumber(current_));
  const llvm::SaveAndRestore located(
      location_, ir::Location{line_of(extent.begin), column, line_of(extent.end - 1)});
  std::string comment = take_comments(extent.begin);
  const std::size_t first = block_->size();
  const std::size_t loops = frames_.back().loops.size();
  try {
    dispatch(source);
  } catch (const Refusal& refusal) {
    if (!gaps_) throw;
    frames_.back().loops.resize(loops);
    pass_over(source, refusal);
  }
  if (isa<clang::Expr, clang::DeclStmt>(source)) {
    const llvm::StringRef after = unit_.sources.getCharacterData(location_of(extent.end));
    add_comment(comment, take_comments(extent.end + after.find_first_not_of("; \t") + 1));
  }
  if (block_->size() == first) return;
  add_comment(comment, (*block_)[first].comment);
  (*block_)[first].comment = comment;
}

void Builder::dispatch(const Stmt* source) {
  using namespace clang;
  if (const auto* expr = dyn_cast<clang::Expr>(source)) return discard(expr);
  if (const auto* compound = dyn_cast<CompoundStmt>(source)) {
    if (compound->hasStoredFPFeatures() && frames_.size() > 1)
      refuse(Message::Directive, "a floating-point pragma");
    return scoped([&] { sequence({compound->body_begin(), compound->body_end()}); });
  }
  if (const auto* group = dyn_cast<DeclStmt>(source)) {
    for (const Decl* decl : group->decls()) declaration(decl);
    return;
  }
  if (const auto* branch = dyn_cast<IfStmt>(source)) return scoped([&] { if_statement(branch); });
  if (const auto* cases = dyn_cast<SwitchStmt>(source)) return switch_statement(cases);
  if (const auto* loop = dyn_cast<ForStmt>(source)) return scoped([&] { for_loop(loop); });
  if (const auto* loop = dyn_cast<CXXForRangeStmt>(source)) return range_loop(loop);
  if (const auto* loop = dyn_cast<WhileStmt>(source); loop && !loop->getConditionVariable())
    return while_loop(loop->getCond(), loop->getBody(), nullptr, true);
  if (const auto* loop = dyn_cast<DoStmt>(source)) {
    if (is_loop(loop)) return while_loop(loop->getCond(), loop->getBody(), nullptr, false);
    const SymbolId leave = add_local("done", ir::bool_type());
    ir::Block body = loop_body(loop->getBody(), leave);
    honour_jumps(region_, body, leave);
    settle_flag(body, leave, location_);
    return append(std::move(body));
  }
  if (const auto* hinted = dyn_cast<AttributedStmt>(source)) return statement(hinted->getSubStmt());
  if (const auto* parallel = dyn_cast<OMPExecutableDirective>(source)) return directive(parallel);
  if (const auto* exit = dyn_cast<ReturnStmt>(source)) return return_statement(exit);
  const auto& loops = frames_.back().loops;
  if (isa<BreakStmt>(source)) {
    if (loops.empty()) refuse(Message::Jump, "break");
    return jump(loops.back().leave);
  }
  if (isa<ContinueStmt>(source)) {
    const std::optional<SymbolId> next = loops.empty() ? std::nullopt : loops.back().next;
    if (!next) refuse(Message::Jump, "continue");
    return jump(*next);
  }
  if (isa<GotoStmt, IndirectGotoStmt>(source)) refuse(Message::Statement, "'goto'");
  if (isa<LabelStmt, SwitchCase>(source)) refuse(Message::Statement, "a label");
  if (!isa<NullStmt>(source)) refuse(Message::Statement, "this statement");
}

void Builder::jump(SymbolId flag) { emit(ir::Assign{region_.read(flag), ir::boolean(true)}); }

void Builder::declaration(const clang::Decl* source) {
  const llvm::SaveAndRestore place(current_, source->getLocation());
  const bool top_level = block_ == &region_.body && frames_.size() == 1;
  if (isa<clang::TypedefNameDecl, clang::UsingDecl, clang::UsingDirectiveDecl,
          clang::StaticAssertDecl>(source) &&
      !top_level) {
    const auto* alias = dyn_cast<clang::TypedefNameDecl>(source);
    if (!alias || !alias->getUnderlyingType()->isVariablyModifiedType()) return;
  }
  const auto* decl = dyn_cast<VarDecl>(source);
  if (!decl || decl->hasAttr<clang::CleanupAttr>()) refuse(Message::Statement, "this declaration");
  declare_variable(decl);
  declare_bindings(decl);
}

// Those of a pair or a tuple are variables of their own.
void Builder::declare_bindings(const VarDecl* decl) {
  if (const auto* parts = dyn_cast<clang::DecompositionDecl>(decl))
    for (const clang::BindingDecl* part : parts->bindings())
      if (part->getHoldingVar()) declare_variable(part->getHoldingVar());
}

void Builder::declare_variable(const VarDecl* decl) {
  const bool top_level = block_ == &region_.body && frames_.size() == 1;
  const std::string name =
      (decl->getIdentifier() ? decl->getNameAsString() : "parts") + frames_.back().suffix;
  const QualType type = decl->getType();
  const clang::Expr* init = decl->getInit();
  if (!decl->hasLocalStorage() && !(type.isConstant(unit_.context) && init &&
                                    init->isConstantInitializer(unit_.context, false)))
    refuse(Message::StaticLocal, decl->getNameAsString());
  if (declare_table(decl)) return;
  premises_.rely_on(decl);
  if (type->isArrayType() || (!type->isReferenceType() && !container_element(type).isNull() &&
                              std_argument(type, "span").isNull()))
    return declare_array(decl);
  const bool constant = usage_.never_changes(decl) &&
                        !(isa<clang::DecompositionDecl>(decl) && !type.isConstQualified());
  if (scope_.type(type)) {
    const SymbolId id = add_local(name, type_of(type));
    std::optional<Expr> value;
    if (init) value = ir::convert(number(init), region_[id].type);
    // The last call in `const double a = f(i);` needs no name of its own.
    auto* last = block_->empty() ? nullptr : block_->back().as<ir::Declare>();
    if (last && value && (*value)->op == Op::Read && (*value)->symbol == last->symbol &&
        last->symbol > id && isa<clang::CallExpr>(init->IgnoreImplicit())) {
      value = last->value;
      block_->pop_back();
    }
    emit(ir::Declare{id, value});
    if (constant && value) {
      stable_.insert(id);
      values_[id] = *value;
    }
    sources_[id] = decl;
    return bind(decl, {Cell{region_.read(id)}});
  }
  if (type->isPointerType() && (!init || usage_.changes_in(decl, {0, ~Position{}})) && !constant) {
    if (top_level) refuse(Message::PointerAssignment);
    // Without a value it may still be set later, or serve as the spare pointer of a swap.
    return bind(decl, init ? moving_pointer(decl, load(evaluate(init))) : Value{});
  }
  if (type->isPointerType() && init && declare_allocation(decl, name)) return;
  const auto* made = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(init);
  if (!init || (made && made->getNumArgs() == 0 && made->getConstructor()->isTrivial()) ||
      (type->isRecordType() && is_all_zeros(init)))
    return bind(decl, blank_record(name, type));
  const Value value = evaluate(init);
  if (const QualType held = type.getNonReferenceType(); held != type && is_temporary(init))
    return bind(decl, copy(name, held, value, held.isConstQualified()));
  bind(decl, copy(name, type, value, constant));
}

// `double* p; ... p = &a[i];` declares the pointer anew, for the rest of the block.
bool Builder::set_pointer(const Stmt* source) {
  const auto* assignment = dyn_cast<clang::BinaryOperator>(source);
  if (!assignment || assignment->getOpcode() != clang::BO_Assign ||
      !assignment->getType()->isPointerType())
    return false;
  const VarDecl* decl = variable_of(assignment->getLHS());
  const auto binding = bindings_.find(decl);
  if (binding == bindings_.end() || decl->hasInit() || isa<clang::ParmVarDecl>(decl)) return false;
  const auto* function =
      llvm::dyn_cast_or_null<clang::FunctionDecl>(decl->getDeclContext()->getNonClosureAncestor());
  // An earlier value would reach the first iteration of a loop, and this one the next.
  const bool is_carried =
      !binding->second.value.as<std::monostate>() && binding->second.loop_depth < loop_depth_;
  if (is_carried || !function || usage_.of(function).has_switch || usage_.escapes(decl) ||
      std::ranges::any_of(usage_.uses(decl), &Use::in_lambda))
    return false;
  const llvm::SaveAndRestore place(current_, source->getBeginLoc());
  bind(decl, copy(decl->getNameAsString(), decl->getType(), evaluate(assignment->getRHS()), true));
  return true;
}

// `spare = a; a = b; b = c; c = spare;` is a swap of a and b, and then of b and c.
std::size_t Builder::rotation(Statements statements) {
  const auto start = pointer_copy(statements.front());
  if (!start || !start->variable || !start->variable->hasLocalStorage()) return 0;
  std::vector<PointerCopy> copies = {*start};
  while (copies.size() < 3 || variable_of(copies.back().source) != start->variable) {
    const auto next =
        copies.size() < statements.size() ? pointer_copy(statements[copies.size()]) : std::nullopt;
    if (!next || !next->target) return 0;
    copies.push_back(*next);
  }
  const llvm::SaveAndRestore place(current_, statements.front()->getBeginLoc());
  const Extent whole{unit_.extent(statements.front()).begin,
                     unit_.extent(statements[copies.size() - 1]).end};
  if (start->variable->getType()->isReferenceType() || usage_.live_after(start->variable, whole))
    refuse(Message::Swap);
  const llvm::SaveAndRestore outer(location_);
  if (frames_.size() == 1) {
    const auto line = static_cast<int>(unit_.sources.getExpansionLineNumber(current_));
    location_ = {line, static_cast<int>(unit_.sources.getExpansionColumnNumber(current_)), line};
  }
  std::vector<Value> ring;
  std::set<std::string> spellings;
  for (std::size_t n = 1; n < copies.size(); ++n) {
    const clang::Expr* target = copies[n].target;
    const clang::Expr* saved = copies[n - 1].source;
    if (target->HasSideEffects(unit_.context) || saved->HasSideEffects(unit_.context) ||
        copies[n].variable == start->variable)
      refuse(Message::Swap);
    ring.push_back(evaluate(target));
    const Value before = evaluate(saved);
    if (!before.as<Outside>() || !ring.back().as<Outside>() ||
        before.as<Outside>()->spelling != ring.back().as<Outside>()->spelling ||
        !spellings.insert(before.as<Outside>()->spelling).second)
      refuse(Message::Swap);
  }
  for (std::size_t n = 1; n < ring.size(); ++n) swap(ring[n - 1], ring[n]);
  return copies.size();
}

// Each label becomes a branch that holds the statements from there to the next sure `break`.
void Builder::switch_statement(const clang::SwitchStmt* source) {
  const auto* body = dyn_cast<clang::CompoundStmt>(source->getBody());
  if (!body || source->getInit() || source->getConditionVariable())
    refuse(Message::Statement, "this 'switch'");
  const Expr value = pin("selector", number(source->getCond()));
  std::vector<const Stmt*> statements;
  std::vector<std::pair<Expr, std::size_t>> entries;
  std::optional<std::size_t> otherwise;
  for (const Stmt* stmt : body->body()) {
    Expr test = ir::boolean(false);
    for (; isa<clang::SwitchCase>(stmt); stmt = llvm::cast<clang::SwitchCase>(stmt)->getSubStmt()) {
      const auto* label = dyn_cast<clang::CaseStmt>(stmt);
      if (label && label->caseStmtIsGNURange()) refuse(Message::Statement, "this 'switch'");
      if (label) test = ir::either(test, ir::binary(Op::Equal, value, number(label->getLHS())));
      if (!label) otherwise = statements.size();
    }
    if (test->op != Op::Literal && otherwise != statements.size())
      entries.emplace_back(test, statements.size());
    statements.push_back(stmt);
  }
  // Labels that lie deeper would be missed.
  std::size_t labels = 0;
  for (const auto* label = source->getSwitchCaseList(); label; label = label->getNextSwitchCase())
    ++labels;
  for (const Stmt* stmt : body->body())
    for (; isa<clang::SwitchCase>(stmt); stmt = llvm::cast<clang::SwitchCase>(stmt)->getSubStmt())
      --labels;
  if (labels != 0) refuse(Message::Statement, "a label");

  auto& loops = frames_.back().loops;
  const SymbolId leave = add_local("done", ir::bool_type());
  loops.push_back({leave, loops.empty() ? std::nullopt : loops.back().next});
  const auto from = [&](std::size_t first) {
    const auto stop = std::find_if(statements.begin() + static_cast<std::ptrdiff_t>(first),
                                   statements.end(), llvm::IsaPred<clang::BreakStmt>);
    const Statements run = Statements(statements).take_front(stop - statements.begin());
    return nested([&] { scoped([&] { sequence(run.drop_front(first)); }); });
  };
  std::vector<ir::Block> branches;
  branches.reserve(entries.size());
  for (const auto& entry : entries) branches.push_back(from(entry.second));
  ir::Block chain = otherwise ? from(*otherwise) : ir::Block();
  loops.pop_back();
  for (std::size_t n = entries.size(); n-- > 0;)
    chain = {{ir::If{entries[n].first, std::move(branches[n]), std::move(chain)}, location_}};
  honour_jumps(region_, chain, leave);
  settle_flag(chain, leave, location_);
  append(std::move(chain));
}

}  // namespace stencilcc::frontend
