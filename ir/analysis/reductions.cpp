#include "ir/analysis/reductions.h"

#include <algorithm>
#include <limits>
#include <string_view>

#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

bool is_scalar(const Expr& expr, SymbolId scalar) {
  return expr->op == Op::Read && expr->symbol == scalar;
}

// Whether the scalar stands once in a tree of `op`, which may subtract other terms from a sum.
bool is_term_of(const Expr& expr, Op op, SymbolId scalar, const Type& type) {
  if (is_scalar(expr, scalar)) return true;
  // Integers may be widened on the way: what the store cuts off again never mattered.
  const bool ring = type.is_integer() && expr->type.is_integer() && expr->type.bits >= type.bits;
  if (expr->type != type && !ring) return false;
  const auto& operands = expr->operands;
  if (expr->op == Op::Convert || expr->op == Op::Cast)
    return is_term_of(operands[0], op, scalar, type);
  const bool subtracts = op == Op::Add && expr->op == Op::Subtract;
  if (expr->op != op && !subtracts) return false;
  if (!mentions(operands[1], scalar)) return is_term_of(operands[0], op, scalar, type);
  return !subtracts && !mentions(operands[0], scalar) && is_term_of(operands[1], op, scalar, type);
}

Op mirrored(Op op) {
  if (op == Op::Less || op == Op::Greater) return op == Op::Less ? Op::Greater : Op::Less;
  return op == Op::LessEqual ? Op::GreaterEqual : Op::LessEqual;
}

// `condition ? if_true : if_false`, where the condition compares the two.
std::optional<Update> as_choice(const Expr& condition, const Expr& if_true, const Expr& if_false,
                                SymbolId scalar) {
  const bool takes_if_true = is_scalar(if_false, scalar);
  const Expr& sum = takes_if_true ? if_false : if_true;
  const Expr& value = takes_if_true ? if_true : if_false;
  if (condition->op < Op::Less || condition->op > Op::GreaterEqual || !is_scalar(sum, scalar) ||
      mentions(value, scalar))
    return std::nullopt;
  const auto& sides = condition->operands;
  const bool value_first = sides[0] == value && sides[1] == sum;
  if (!value_first && !(sides[0] == sum && sides[1] == value)) return std::nullopt;
  const Op test = value_first ? condition->op : mirrored(condition->op);
  const bool below = test == Op::Less || test == Op::LessEqual;
  Reduction reduction{below == takes_if_true ? Op::Min : Op::Max};
  if (sum->type.kind == Kind::Floating) {
    reduction.on_nan = takes_if_true ? OnNan::Keeps : OnNan::Takes;
    reduction.last_of_equals = (test == Op::LessEqual || test == Op::GreaterEqual) == takes_if_true;
  }
  return Update{reduction, value};
}

std::optional<Update> as_call(const Expr& call, SymbolId scalar) {
  if (call->operands.size() != 2 || call->operands[0]->type != call->operands[1]->type)
    return std::nullopt;
  const Expr& a = call->operands[0];
  const Expr& b = call->operands[1];
  const Intrinsic function = call->intrinsic;
  // As the standard defines them.
  if (function == Intrinsic::Min) return as_choice(binary(Op::Less, b, a), b, a, scalar);
  if (function == Intrinsic::Max) return as_choice(binary(Op::Less, a, b), b, a, scalar);
  const Expr& value = is_scalar(a, scalar) ? b : a;
  if ((function != Intrinsic::Fmin && function != Intrinsic::Fmax) || mentions(value, scalar) ||
      (!is_scalar(a, scalar) && !is_scalar(b, scalar)))
    return std::nullopt;
  return Update{{function == Intrinsic::Fmin ? Op::Min : Op::Max, OnNan::Ignores,
                 !is_scalar(a, scalar), call->text},
                value};
}

bool gather(const Block& block, SymbolId scalar, std::optional<Reduction>& found) {
  return std::ranges::all_of(block, [&](const Stmt& stmt) {
    if (const auto update = as_update(stmt, scalar)) {
      if (!found) found = update->reduction;
      return found == update->reduction;
    }
    return std::ranges::none_of(expressions(stmt),
                                [&](const Expr* expr) { return mentions(*expr, scalar); }) &&
           std::ranges::all_of(blocks(stmt),
                               [&](const Block* inner) { return gather(*inner, scalar, found); });
  });
}

Expr builtin(const std::string& text, const Type& type) {
  return convert(Expr({.op = Op::Constant, .type = {Kind::Floating, 64, "double"}, .text = text}),
                 type);
}

}  // namespace

std::optional<Update> as_update(const Stmt& stmt, SymbolId scalar) {
  if (const auto* branch = stmt.as<If>()) {
    const auto* store = branch->then_body.size() == 1 ? branch->then_body[0].as<Assign>() : nullptr;
    if (!store || !branch->else_body.empty() || !is_scalar(store->target, scalar))
      return std::nullopt;
    return as_choice(branch->condition, store->value, store->target, scalar);
  }
  const auto* store = stmt.as<Assign>();
  if (!store || !is_scalar(store->target, scalar)) return std::nullopt;
  const Expr& result = store->value;
  const auto& operands = result->operands;
  if (result->op == Op::Select) return as_choice(operands[0], operands[1], operands[2], scalar);
  if (result->op == Op::Call) return as_call(result, scalar);
  if (is_scalar(result, scalar)) return std::nullopt;
  for (const Op op : {Op::Add, Op::Multiply, Op::BitAnd, Op::BitOr, Op::BitXor, Op::Min, Op::Max}) {
    const bool orders = op == Op::Min || op == Op::Max;
    const bool widens = any(result, [&](const Expr& node) {
      return node->type != result->type && mentions(node, scalar);
    });
    if (!(orders && widens) && is_term_of(result, op, scalar, result->type))
      return Update{{op}, {}};
  }
  return std::nullopt;
}

std::optional<Reduction> reduction_of(const Region& region, const Block& block, SymbolId scalar) {
  std::optional<Reduction> found;
  if (region[scalar].is_field() || !gather(block, scalar, found) || !found) return std::nullopt;
  const Type& type = region[scalar].type;
  if (type.is_integer()) return found;
  if (type.kind != Kind::Floating) return std::nullopt;
  const auto allowed = region.reductions.find(scalar);
  const bool permitted = allowed != region.reductions.end() && allowed->second == found->op;
  return permitted || found->op == Op::Min || found->op == Op::Max ? found : std::nullopt;
}

Expr combined(const Reduction& reduction, const Expr& sum, const Expr& value) {
  const bool orders = reduction.op == Op::Min || reduction.op == Op::Max;
  if (!orders || sum->type.is_integer())
    return convert(binary(reduction.op, sum, value), sum->type);
  if (reduction.on_nan == OnNan::Ignores)
    return call(reduction.function, sum->type,
                reduction.last_of_equals ? std::vector{value, sum} : std::vector{sum, value});
  const bool keeps = reduction.on_nan == OnNan::Keeps;
  const Op less = reduction.last_of_equals == keeps ? Op::LessEqual : Op::Less;
  const Op better = reduction.op == Op::Min ? less : mirrored(less);
  const Expr& first = keeps ? value : sum;
  const Expr& second = keeps ? sum : value;
  return select(binary(better, first, second), first, second);
}

Expr identity(const Reduction& reduction, const Type& type) {
  if (type.kind == Kind::Floating) {
    if (reduction.op == Op::Multiply) return integer(1, type);
    if (reduction.op == Op::Add)
      return builtin("(-0.0)", type);  // +0 would turn a sum of -0 into +0.
    if (reduction.on_nan == OnNan::Ignores) return builtin("__builtin_nan(\"\")", type);
    const Expr infinity = builtin("__builtin_inf()", type);
    return reduction.op == Op::Min ? infinity : unary(Op::Negate, infinity);
  }
  const std::int64_t most = std::numeric_limits<std::int64_t>::max() >> (64 - type.bits);
  const bool is_signed = type.kind == Kind::Signed;
  switch (reduction.op) {
    case Op::Multiply:
      return integer(1, type);
    case Op::BitAnd:
      return cast(integer(-1), type);
    case Op::Min:
      return is_signed ? integer(most, type) : cast(integer(-1), type);
    case Op::Max:
      return integer(is_signed ? -most - 1 : 0, type);
    default:
      return integer(0, type);
  }
}

}  // namespace stencilcc::ir
