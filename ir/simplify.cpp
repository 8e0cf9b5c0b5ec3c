#include "ir/simplify.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/libm_barrier.h"
#include "ir/tautologies.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

Expr tidy(const Expr& expr) {
  if (expr->type.kind != Kind::Signed) return expr;
  return convert(Polynomial(expr).expr(expr->type), expr->type);
}

std::size_t operation_count(const Expr& expr) {
  std::size_t count = 0;
  visit(expr, [&](const Expr& node) { count += is_conversion(node) ? 0 : 1; });
  return count;
}

// An integer conversion adds nothing if it loses no value, or no bit that the next one keeps.
Expr without_middle_conversion(const Expr& expr) {
  const Expr& middle = expr->operands[0];
  if (!is_conversion(middle) || !expr->type.is_integer() || !middle->type.is_integer() ||
      !middle->operands[0]->type.is_integer())
    return expr;
  const Expr& inner = middle->operands[0];
  if (middle->type.bits < expr->type.bits && !holds_all_values(middle->type, inner->type))
    return expr;
  // Another spelling of the same type could pick another overload.
  if (inner->type == expr->type && inner->type.spelling == expr->type.spelling) return inner;
  return inner->type == expr->type ? expr : expr.with({inner});
}

Expr simplified_node(Model& model, const Expr& expr, const Scope& scope) {
  const auto& operands = expr->operands;
  switch (expr->op) {
    case Op::Read: {
      std::vector<Expr> index;
      std::ranges::transform(operands, std::back_inserter(index), tidy);
      return index.empty() ? expr : expr.with(std::move(index));
    }
    case Op::And:
    case Op::Or:
    case Op::Not:
    case Op::Select:
      return decided(expr);
    case Op::Min:
    case Op::Max: {
      const Op keeps = expr->op == Op::Min ? Op::LessEqual : Op::GreaterEqual;
      for (const int side : {0, 1})
        if (model.proves(scope, binary(keeps, operands[side], operands[1 - side])))
          return operands[side];
      return expr;
    }
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply: {
      const Expr shorter = tidy(expr);
      return operation_count(shorter) < operation_count(expr) ? shorter : expr;
    }
    default:
      break;
  }
  const bool tests_integers =
      expr->type.kind == Kind::Bool && !operands.empty() && operands[0]->type.is_integer();
  if (tests_integers) {
    if (const Expr known = decided(expr); known->op == Op::Literal) return known;
    if (model.is_positional(expr) && model.proves(scope, expr)) return boolean(true);
    if (model.is_positional(expr) && model.proves(scope, negation(expr))) return boolean(false);
  }
  return is_conversion(expr) ? without_middle_conversion(expr) : expr;
}

bool runs_at_most_once(Model& model, const Loop& loop, const Scope& scope) {
  const Polynomial first(loop.first);
  if (loop.schedule.threads || loop.schedule.simd || loop.schedule.in_lanes ||
      loop.schedule.spread != GpuMapping::None || !constant_value(loop.step) ||
      !model.is_positional(runs_at_all(header(loop))) ||
      !holds_all_values(model.region()[loop.counter].type, first.natural_type()))
    return false;
  const Expr second = (first + Polynomial(loop.step)).expr(wide_type());
  return model.proves(scope, negation(runs_at_all({loop.counter, second, loop.bound, loop.step})));
}

// The statements that `stmt` comes to.
Block simplified(Model& model, Stmt stmt, const Scope& scope) {
  // A step that is given at run time keeps the form that shows it to be positive.
  const Expr* step = stmt.as<Loop>() ? &stmt.as<Loop>()->step : nullptr;
  for (Expr* expr : expressions(stmt))
    if (expr != step || (*step)->op != Op::Max) *expr = simplified(model, *expr, scope);
  if (auto* loop = stmt.as<Loop>(); loop && runs_at_most_once(model, *loop, scope)) {
    const Expr runs = is_entered(model, header(*loop));
    const Type& type = model.region()[loop->counter].type;
    if (constant_value(loop->first)) hide_from_folding(loop->body, loop->counter);
    substitute(loop->body, {{loop->counter, Polynomial(loop->first).expr(type)}});
    return simplified(model, {If{runs, std::move(loop->body), {}}, stmt.location, stmt.comment},
                      scope);
  }
  if (const auto* check = stmt.as<Assert>(); check && check->condition == boolean(true)) return {};
  if (auto* branch = stmt.as<If>(); branch && branch->condition->op == Op::Literal) {
    Block taken = std::move(branch->condition->value == 0 ? branch->else_body : branch->then_body);
    simplify(model, taken, scope);
    if (!taken.empty() && taken[0].comment.empty()) taken[0].comment = stmt.comment;
    return taken;
  }
  const auto inner = blocks(stmt);
  for (std::size_t n = 0; n < inner.size(); ++n) simplify(model, *inner[n], inside(scope, stmt, n));
  if (!inner.empty() && !stmt.as<While>() && std::ranges::all_of(inner, &Block::empty)) return {};
  Block result;
  result.push_back(std::move(stmt));
  return result;
}

}  // namespace

Expr simplified(Model& model, const Expr& expr, const Scope& scope) {
  return rewrite(expr, scope, [&](const Expr& node, const Scope& where) {
    return simplified_node(model, node, where);
  });
}

void simplify(Model& model, Block& block, const Scope& scope) {
  Block result;
  for (Stmt& stmt : block)
    std::ranges::move(simplified(model, std::move(stmt), scope), std::back_inserter(result));
  block = std::move(result);
}

Expr runs_at_all(const Header& loop) {
  return binary(runs_backward(loop.step) ? Op::GreaterEqual : Op::Less, loop.first, loop.bound);
}

Expr is_entered(Model& model, const Header& loop) {
  const Expr runs = runs_at_all(loop);
  return model.is_stable(runs) ? model.expr(model.may_hold(runs)).value_or(runs) : runs;
}

Expr last_value(const Header& loop) {
  return runs_backward(loop.step) ? loop.bound : offset_by(loop.bound, -1);
}

Expr trip_count(const Header& loop) {
  const bool backward = runs_backward(loop.step);
  const Polynomial first(loop.first);
  const Polynomial bound(loop.bound);
  const Polynomial length = backward ? first - bound + 1 : bound - first;
  const Polynomial step = Polynomial(loop.step) * (backward ? -1 : 1);
  if (step.as_constant() == 1) return length.expr(wide_type());
  return binary(Op::Divide, (length + step - 1).expr(wide_type()), step.expr());
}

}  // namespace stencilcc::ir
