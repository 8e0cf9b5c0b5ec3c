// Loops. One that provably counts without wrapping around is a Loop; any other is a While.
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "frontend/builder.h"
#include "frontend/jumps.h"
#include "frontend/loops.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::BinaryOperator;
using clang::Stmt;
using clang::UnaryOperator;
using clang::VarDecl;
using ir::Kind;
using ir::Op;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

struct Builder::Counting {
  const clang::ValueDecl* counter = nullptr;
  const clang::Expr* name = nullptr;  // Where the counter is stepped.
  Expr step;
  const clang::Expr* first = nullptr;  // Set if the loop's first clause does nothing else.
  bool in_test = false;                // `i-- > bound`
  const clang::Expr* bound = nullptr;  // Of that form; none for a bare `i--`.
  std::vector<const clang::Expr*> other_updates;  // Beside the counter's, as in `++i, ++c`.
};

namespace {

// The variable, or the member of `*this`, that an expression names.
const clang::ValueDecl* counter_of(const clang::Expr* expr) {
  const auto* member = dyn_cast<clang::MemberExpr>(expr->IgnoreParenImpCasts());
  if (member && isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()))
    return dyn_cast<clang::FieldDecl>(member->getMemberDecl());
  return variable_of(expr);
}

// `expr + offset` by value, where `expr` is below 2^63.
ir::Expr shifted(const ir::Expr& expr, std::int64_t offset) {
  if (offset == 0) return expr;
  const ir::Expr plain = bare(expr);
  const bool fits = plain->type.kind == Kind::Signed && plain->type.bits >= expr->type.bits;
  if (fits || ir::constant_value(plain)) return ir::offset_by(plain, offset);
  return ir::binary(offset < 0 ? Op::Subtract : Op::Add, ir::cast(plain, ir::wide_type()),
                    ir::integer(std::abs(offset)));
}

Op mirrored(Op op) {
  static const std::map<Op, Op> table = {{Op::Less, Op::Greater},
                                         {Op::Greater, Op::Less},
                                         {Op::LessEqual, Op::GreaterEqual},
                                         {Op::GreaterEqual, Op::LessEqual}};
  return table.contains(op) ? table.at(op) : op;
}

void add_terms(const ir::Expr& test, std::vector<ir::Expr>& terms) {
  if (test->op != Op::And) return terms.push_back(test);
  for (const ir::Expr& part : test->operands) add_terms(part, terms);
}

ir::Expr extreme(Op op, const ir::Expr& a, const ir::Expr& b) {
  if (a->type.kind == b->type.kind) return ir::binary(op, a, b);
  return ir::binary(op, ir::cast(a, ir::wide_type()), ir::cast(b, ir::wide_type()));
}

// Of the operands of commas, the one that steps a variable of the test. The `others` may come
// before it, as they know nothing of that variable. If there is none, it is the whole.
const clang::Expr* counter_update(const clang::Expr* whole, const clang::Expr* test,
                                  std::vector<const clang::Expr*>& others) {
  std::vector<const clang::Expr*> parts = {whole};
  while (const auto* comma = dyn_cast<BinaryOperator>(parts.front())) {
    if (!comma->isCommaOp()) break;
    parts.front() = comma->getRHS()->IgnoreParenImpCasts();
    parts.insert(parts.begin(), comma->getLHS()->IgnoreParenImpCasts());
  }
  const auto has_call = [](const clang::Expr* part) {
    return contains(part, llvm::IsaPred<clang::CallExpr>);
  };
  if (parts.size() == 1 || llvm::any_of(parts, has_call)) return whole;
  for (const clang::Expr* part : parts) {
    const auto* step = dyn_cast<UnaryOperator>(part);
    const VarDecl* counter = step ? variable_of(step->getSubExpr()) : nullptr;
    const auto names_it = [&](const clang::Expr* expr) {
      return contains(expr, [&](const clang::Stmt* node) {
        return isa<clang::DeclRefExpr>(node) &&
               llvm::cast<clang::DeclRefExpr>(node)->getDecl() == counter;
      });
    };
    if (!counter || !counter->hasLocalStorage() || !names_it(test) ||
        llvm::count_if(parts, names_it) > 1)
      continue;
    std::ranges::remove_copy(parts, std::back_inserter(others), part);
    return part;
  }
  return whole;
}

}  // namespace

bool leaves(const Stmt* stmt, bool own_break) {
  if (isa<clang::ReturnStmt>(stmt) || (own_break && isa<clang::BreakStmt>(stmt))) return true;
  own_break = own_break && !is_loop(stmt) && !isa<clang::SwitchStmt, clang::DoStmt>(stmt);
  return std::ranges::any_of(parts_of(stmt),
                             [&](const Stmt* part) { return leaves(part, own_break); });
}

ir::Expr bare(ir::Expr expr) {
  while ((expr->op == Op::Convert || expr->op == Op::Cast) && expr->type.is_integer() &&
         expr->operands[0]->type.is_integer() &&
         (ir::holds_all_values(expr->type, expr->operands[0]->type) ||
          (expr->op == Op::Convert && ir::constant_value(expr))))
    expr = ir::Expr(expr->operands[0]);
  return expr;
}

const Pragma* map_pragma(const Unit& unit, const Stmt* loop) {
  const Position begin = unit.position(loop->getBeginLoc());
  for (const Pragma& pragma : unit.directives.pragmas)
    if (pragma.kind == Pragma::Kind::Map && pragma.extent.end <= begin &&
        unit.next_code(pragma.extent.end) == begin)
      return &pragma;
  return nullptr;
}

void Builder::for_loop(const clang::ForStmt* source) {
  if (source->getConditionVariable()) refuse(Message::Statement, "a declaration in a condition");
  if (!uncounted_.contains(source)) {
    const Position comments = comments_taken_;
    bool counted = false;
    ir::Block statements = nested([&] {
      scoped([&] {
        const auto form = counting(source);
        counted = form && counted_loop(source, *form);
      });
    });
    if (counted) return append(std::move(statements));
    uncounted_.insert(source);
    comments_taken_ = comments;
  }
  if (map_pragma(unit_, source) && frames_.size() == 1) refuse(Message::UncountedMap);
  if (source->getInit()) dispatch(source->getInit());
  while_loop(source->getCond(), source->getBody(), source->getInc(), true);
}

std::optional<Builder::Counting> Builder::counting(const clang::ForStmt* source) {
  if (!source->getCond() || leaves(source->getBody())) return std::nullopt;
  Counting form{.step = ir::integer(-1), .in_test = source->getInc() == nullptr};
  const clang::Expr* update = (form.in_test ? source->getCond() : source->getInc());
  update = update->IgnoreParenImpCasts();
  if (!form.in_test) update = counter_update(update, source->getCond(), form.other_updates);
  if (const auto* test = dyn_cast<BinaryOperator>(update);
      form.in_test && test && test->getOpcode() == clang::BO_GT) {
    update = test->getLHS()->IgnoreParenImpCasts();
    form.bound = test->getRHS();
  }
  const clang::Expr* amount = nullptr;
  bool down = false;
  if (const auto* unary = dyn_cast<UnaryOperator>(update)) {
    if (!unary->isIncrementDecrementOp() ||
        (form.in_test && unary->getOpcode() != clang::UO_PostDec))
      return std::nullopt;
    form.name = unary->getSubExpr();
    form.counter = counter_of(form.name);
    form.step = ir::integer(unary->isIncrementOp() ? 1 : -1);
  } else if (const auto* binary = dyn_cast<BinaryOperator>(update); binary && !form.in_test) {
    form.name = binary->getLHS();
    form.counter = counter_of(form.name);
    const auto* sum = dyn_cast<BinaryOperator>(binary->getRHS()->IgnoreParenImpCasts());
    if (binary->getOpcode() == clang::BO_AddAssign || binary->getOpcode() == clang::BO_SubAssign) {
      amount = binary->getRHS();
      down = binary->getOpcode() == clang::BO_SubAssign;
    } else if (binary->getOpcode() == clang::BO_Assign && sum && sum->isAdditiveOp()) {
      down = sum->getOpcode() == clang::BO_Sub;
      if (counter_of(sum->getLHS()) == form.counter) amount = sum->getRHS();
      if (!down && counter_of(sum->getRHS()) == form.counter) amount = sum->getLHS();
    }
    if (!amount) return std::nullopt;
  }
  const auto* local = dyn_cast_or_null<VarDecl>(form.counter);
  if (!form.counter || !form.counter->getType()->isBuiltinType() ||
      !form.counter->getType()->isIntegerType() || form.counter->getType()->isBooleanType() ||
      (local && local->hasLocalStorage() &&
       usage_.escapes(local, frames_.size() == 1 ? site_ : unit_.extent(source))))
    return std::nullopt;

  const auto* declared = dyn_cast_or_null<clang::DeclStmt>(source->getInit());
  const auto* assigned = dyn_cast_or_null<BinaryOperator>(source->getInit());
  if (declared && declared->isSingleDecl() && declared->getSingleDecl() == form.counter)
    form.first = local->getInit();
  if (assigned && assigned->getOpcode() == clang::BO_Assign &&
      counter_of(assigned->getLHS()) == form.counter)
    form.first = assigned->getRHS();
  if (!form.first && source->getInit()) dispatch(source->getInit());
  if (!amount) return form;

  const auto step = invariant(amount);
  // With a step below 1 the source would overflow, or never end.
  const ir::Type type = type_of(form.counter->getType());
  if (step && !ir::constant_value(*step) && !down && unit_.for_host && !region_.wraps &&
      type.kind == Kind::Signed && type.bits >= 32 &&
      ir::holds_all_values(type, bare(*step)->type) && (*step)->type.kind == Kind::Signed) {
    form.step = ir::binary(Op::Max, *step, ir::integer(1));
    return form;
  }
  const std::int64_t size = step ? ir::constant_value(*step).value_or(0) : 0;
  if (!step || size == 0 || std::abs(size) > (1 << 30) ||
      (unit_.context.getTypeSize(form.counter->getType()) < 32 && std::abs(size) > 64))
    return std::nullopt;
  form.step = bare(*step)->type.kind == Kind::Signed ? bare(*step) : ir::integer(size);
  if (down) form.step = ir::unary(Op::Negate, form.step);
  return form;
}

// Whether the value is neither negative nor anywhere near the largest of its type.
bool Builder::is_natural(const Expr& expr) const {
  if (const auto value = ir::constant_value(expr)) return *value >= 0 && *value < (1 << 30);
  const auto natural = [&](const Expr& part) { return is_natural(part); };
  switch (expr->op) {
    case Op::Read:
      return natural_.contains(expr->symbol);
    case Op::Convert:
    case Op::Cast:
      return expr->type.is_integer() && expr->type.bits >= expr->operands[0]->type.bits &&
             natural(expr->operands[0]);
    case Op::Add:
    case Op::Multiply:
    case Op::Divide:
    case Op::Remainder:
      return std::ranges::all_of(expr->operands, natural);
    default:
      return false;
  }
}

// The bound that one comparison sets. A counter that wrapped around with a step that is a power of
// two would pass the test for ever, and a loop without side effects may be assumed to end.
std::optional<ir::Expr> Builder::bound_of(const Expr& test, const Expr& counter, const Expr& first,
                                          std::int64_t step, bool alone) {
  if (!ir::is_comparison(test->op) || !test->operands[0]->type.is_integer()) return std::nullopt;
  const bool flipped = ir::mentions(test->operands[1], counter->symbol);
  Op op = flipped ? mirrored(test->op) : test->op;
  Expr left = test->operands[flipped ? 1 : 0];
  Expr limit = test->operands[flipped ? 0 : 1];
  if (ir::mentions(limit, counter->symbol)) return std::nullopt;
  const ir::Type& type = counter->type;
  const bool is_unsigned = limit->type.kind == Kind::Unsigned;
  const bool overflows = type.kind == Kind::Signed && type.bits >= 32;
  const bool rising = step > 0 && is_natural(first);
  if (!overflows && !std::has_single_bit(static_cast<std::uint64_t>(std::abs(step))) &&
      !(type.bits == 64 && rising))
    return std::nullopt;
  if (is_unsigned && type.kind == Kind::Signed) {
    if (!overflows || !rising) return std::nullopt;
    if (left->op == Op::Convert || left->op == Op::Cast) left = Expr(left->operands[0]);
  }

  if (bare(left) != counter) {
    if (left->type.kind == Kind::Unsigned) {
      if (left->op != Op::Add || bare(left->operands[0]) != counter) return std::nullopt;
      const auto offset = ir::constant_value(left->operands[1]);
      if (!offset || !rising || *offset >= (1 << 30)) return std::nullopt;
      limit = shifted(limit, -*offset);
    } else {
      const ir::Polynomial rest = ir::Polynomial(left) - ir::Polynomial(counter);
      const auto offset = rest.as_constant();
      if (rest.mentions(counter->symbol) || !overflows || (is_unsigned && offset.value_or(-1) < 0))
        return std::nullopt;
      limit = is_unsigned ? shifted(limit, -offset.value_or(0))
                          : (ir::Polynomial(limit) - rest).expr(limit->type);
    }
  }

  if (op == Op::NotEqual) {
    const bool reaches =
        step == 1 ? is_unsigned && (ir::constant_value(first) == 0 || (type.bits == 64 && rising))
                  : ir::constant_value(limit) == 0 && type.kind == Kind::Unsigned;
    const bool ends = overflows && (!region_.wraps || rising);
    if (std::abs(step) != 1 || !alone || !(ends || (reaches && bare(left) == counter)))
      return std::nullopt;
    op = step > 0 ? Op::Less : Op::Greater;
  }
  if (op == (step > 0 ? Op::Less : Op::GreaterEqual)) return bare(limit);
  if (op != (step > 0 ? Op::LessEqual : Op::Greater)) return std::nullopt;
  // One more than the limit. Only if it may be the largest value does that need a wider type.
  const bool moderate = is_natural(limit) || ir::constant_value(limit) == -1;
  if (limit->type.bits == 64 && !moderate && (!alone || (step < 0 && is_unsigned)) &&
      bare(limit)->type.bits == 64)
    return std::nullopt;
  if (!alone && !moderate) limit = ir::cast(limit, ir::wide_type());
  return shifted(limit, 1);
}

bool Builder::counted_loop(const clang::ForStmt* source, const Counting& form) {
  const ir::Type type = type_of(form.counter->getType());
  const bool own = form.first && isa<clang::DeclStmt>(source->getInit());
  const auto* named = dyn_cast<VarDecl>(form.counter);
  const Value outer = own ? Value{} : named ? variable(named) : evaluate(form.name);
  if (!own && !outer.as<Cell>()) return false;
  Expr first = form.first ? ir::convert(number(form.first), type) : number(outer);
  const std::int64_t step = ir::constant_value(form.step).value_or(1);

  const SymbolId id = region_.add(
      {.name = form.counter->getNameAsString(), .type = type, .role = ir::Role::Counter});
  const Expr counter = region_.read(id);
  stable_.insert(id);
  if (step > 0 && is_natural(first)) natural_.insert(id);
  const auto hidden = bindings_.extract(named);
  if (named) bindings_[named] = {{Cell{counter}}, loop_depth_};
  const auto restore = llvm::make_scope_exit([&] {
    bindings_.erase(named);
    if (hidden) bindings_[named] = hidden.mapped();
  });

  Expr test;
  const ir::Block effects = nested([&] {
    const llvm::SaveAndRestore guarded(guard_depth_, guard_depth_ + 1);
    if (!form.in_test) test = condition(source->getCond());
    if (form.bound) test = number(form.bound);
  });
  if (!effects.empty()) return false;
  // A member has no binding, so it is read as itself and then replaced.
  if (!named) test = ir::substitute(test, {{number(outer)->symbol, counter}});
  std::optional<Expr> bound;
  if (form.in_test) {
    if (!test->type.is_integer() || ir::mentions(test, id) ||
        !ir::holds_all_values(form.bound ? test->type : type, type) ||
        (!form.bound && type.kind == Kind::Signed && type.bits < 32))
      return false;
    bound = bare(test);
    first = shifted(first, -1);
    if (is_natural(test)) natural_.insert(id);
  } else {
    std::vector<Expr> terms;
    add_terms(test, terms);
    for (const Expr& term : terms) {
      if (term->op == Op::NotEqual && !ir::constant_value(form.step)) return false;
      const auto limit = bound_of(term, counter, first, step, terms.size() == 1);
      // A later term is not evaluated when an earlier one fails.
      const auto risky = [&](const Expr& node) {
        if (node->op != Op::Read) return node->op == Op::Divide || node->op == Op::Remainder;
        return region_[node->symbol].is_field() || !region_[node->symbol].through.empty();
      };
      if (!limit || (bound && ir::any(*limit, risky))) return false;
      const bool mixed = bound && (*bound)->type.kind != (*limit)->type.kind;
      if (mixed && std::max((*bound)->type.bits, (*limit)->type.bits) == 64) return false;
      bound = bound ? extreme(step > 0 ? Op::Min : Op::Max, *bound, *limit) : *limit;
    }
  }
  if (!bound) return false;

  ir::Loop loop{id, bare(first), *bound, form.step};
  const int exclusions = exclusions_;
  loop.body = loop_body(source->getBody(), add_local("done", ir::bool_type()));
  for (const clang::Expr* other : form.other_updates)
    std::ranges::move(nested([&] { discard(other); }), std::back_inserter(loop.body));
  if (directed_.contains(source) && exclusions_ == exclusions && !map_pragma(unit_, source))
    loop.directive = directed_.at(source);
  // A check may be what ends a loop whose step is below 1.
  if (form.step->op == Op::Max && ir::has_effects(loop.body)) return false;
  if (!named) ir::rename(loop.body, {{number(outer)->symbol, id}});
  const bool local = named && named->hasLocalStorage();
  if (!local) {
    const ir::Uses used = ir::uses(ir::Block{{loop}});
    const auto aliases = [&](SymbolId other) {
      return may_be_counter(other, number(outer)->symbol);
    };
    if (std::ranges::any_of(used.read, aliases) || std::ranges::any_of(used.written, aliases))
      return false;
  }
  const std::set<SymbolId> written = ir::assigned(loop.body);
  const auto is_written = [&](const Expr& node) {
    if (node->op != Op::Read) return false;
    const auto field = pointees_.find(node->symbol);
    return written.contains(node->symbol) ||
           (field != pointees_.end() && written.contains(field->second));
  };
  if (written.contains(id) || ir::any(loop.bound, is_written) ||
      (!own && ir::uses(loop.body).contains(number(outer)->symbol)))
    return false;
  if (ir::any(loop.first, is_written))
    loop.first = declare(region_[id].name + "_first", loop.first);
  if (map_pragma(unit_, source)) {
    // In a macro that holds several loops, the promise is about the outermost.
    loop.promised = true;
    ir::modify(loop.body, [&](ir::Stmt& inner) {
      if (inner.as<ir::Loop>() && inner.location.line == location_.line &&
          inner.location.column == location_.column && frames_.size() == 1)
        inner.as<ir::Loop>()->promised = false;
    });
    take_map_clauses(source, loop);
  }

  // A macro's statements all have one position, which hides what comes after its loop.
  const Extent extent = unit_.extent(source);
  const bool live =
      !own && (!local || usage_.live_after(named, extent) ||
               (source->getEndLoc().isMacroID() && source->getBeginLoc().isMacroID() &&
                std::ranges::any_of(usage_.uses(named), [&](const Use& use) {
                  return extent.holds(use.at) && use.kind != Use::Kind::Write &&
                         (!use.assigned || use.assigned->begin < extent.begin);
                })));
  // The last value is worked out from the header after the loop, and no entry check guards that.
  const auto is_pointed_to = [&](SymbolId symbol) {
    const clang::ValueDecl* decl = source_of(symbol);
    return region_[symbol].sharing == ir::Sharing::Any && decl &&
           (decl->getType()->isPointerType() || !std_argument(decl->getType(), "span").isNull() ||
            (decl->getType()->isReferenceType() && !region_[symbol].is_field()));
  };
  const auto may_be_stored = [&](const Expr& node) {
    return node->op == Op::Read && std::ranges::any_of(written, [&](SymbolId store) {
             return (is_pointed_to(store) || is_pointed_to(node->symbol)) &&
                    may_change(node, {store});
           });
  };
  const bool may_move = ir::any(loop.first, may_be_stored) || ir::any(loop.bound, may_be_stored);
  if (live && (form.in_test || !ir::constant_value(form.step) || (may_move && !loop.promised)))
    return false;
  const ir::Loop head{id, loop.first, loop.bound, loop.step};
  emit(std::move(loop));
  if (live) leave_counter(outer, head);
  return true;
}

// Gives the source's variable the value with which the loop ended.
void Builder::leave_counter(const Value& variable, const ir::Loop& loop) {
  const std::int64_t step = ir::constant_value(loop.step).value_or(1);
  const Expr end = step > 0 ? loop.bound : shifted(loop.bound, -1);
  Expr value = extreme(step > 0 ? Op::Max : Op::Min, loop.first, end);
  if (std::abs(step) != 1) {
    const Expr first = ir::cast(loop.first, ir::wide_type());
    const Expr size = ir::integer(std::abs(step));
    const Expr way = step > 0 ? ir::binary(Op::Subtract, ir::cast(value, ir::wide_type()), first)
                              : ir::binary(Op::Subtract, first, ir::cast(value, ir::wide_type()));
    const Expr trips =
        ir::binary(Op::Divide, ir::binary(Op::Add, way, ir::integer(std::abs(step) - 1)), size);
    value =
        ir::binary(step > 0 ? Op::Add : Op::Subtract, first, ir::binary(Op::Multiply, trips, size));
  }
  assign(variable, ir::cast(value, number(variable)->type));
}

// Its `continue`s have become conditions; its `break`s still set `leave`.
ir::Block Builder::loop_body(const Stmt* body, SymbolId leave) {
  const llvm::SaveAndRestore inside(loop_depth_, loop_depth_ + 1);
  if (loop_depth_ > 32) refuse(Message::Limit, "32 nested loops");
  const SymbolId next = add_local("skip", ir::bool_type());
  frames_.back().loops.push_back({leave, next});
  ir::Block result = block(body);
  frames_.back().loops.pop_back();
  honour_jumps(region_, result, next);
  settle_flag(result, next, location_);
  return result;
}

void Builder::while_loop(const clang::Expr* test, const Stmt* body, const clang::Expr* step,
                         bool test_first) {
  const SymbolId leave = add_local("done", ir::bool_type());
  Expr holds = ir::boolean(true);
  ir::Block testing = nested([&] {
    const llvm::SaveAndRestore guarded(guard_depth_, guard_depth_ + 1);
    const llvm::SaveAndRestore inside(loop_depth_, loop_depth_ + 1);
    if (test) holds = condition(test);
    if (test_first && block_->empty()) return;
    emit(ir::If{ir::negation(holds), nested([&] { jump(leave); }), {}});
    holds = ir::boolean(true);
  });
  ir::Block turn = nested([&] {
    if (test_first) append(std::exchange(testing, {}));
    append(loop_body(body, leave));
    const llvm::SaveAndRestore inside(loop_depth_, loop_depth_ + 1);
    if (step) discard(step);
    append(std::move(testing));
  });
  if (ir::uses(turn).written.contains(leave)) {
    honour_jumps(region_, turn, leave);
    emit(ir::Declare{leave, ir::boolean(false)});
    holds = ir::both(ir::negation(region_.read(leave)), holds);
  }
  emit(ir::While{holds, std::move(turn)});
}

}  // namespace stencilcc::frontend
