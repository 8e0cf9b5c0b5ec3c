#include "ir/tautologies.h"

#include <limits>

namespace stencilcc::ir {
namespace {

// Whether `expr >= value`, if that is so for all values of the type or for none.
std::optional<bool> is_at_least(Expr expr, std::int64_t value) {
  while (is_conversion(expr) &&
         (expr->operands[0]->type.is_integer() || expr->operands[0]->type == bool_type()) &&
         holds_all_values(expr->type, expr->operands[0]->type))
    expr = Expr(expr->operands[0]);
  const bool is_signed = expr->type.kind == Kind::Signed;
  if (!is_signed && value <= 0) return true;
  const int digits = expr->type == bool_type() ? 1 : expr->type.bits - (is_signed ? 1 : 0);
  if (digits > 62) return std::nullopt;
  if (value >= std::int64_t{1} << digits) return false;
  return value <= -(std::int64_t{1} << digits) ? std::optional(true) : std::nullopt;
}

std::optional<bool> foregone(const Expr& test) {
  const auto& operands = test->operands;
  if (!is_comparison(test->op) || !operands[0]->type.is_integer()) return std::nullopt;
  const bool flipped = constant_value(operands[0]).has_value();
  const auto value = constant_value(operands[flipped ? 0 : 1]);
  std::optional<bool> reaches;
  std::optional<bool> exceeds;
  if (operands[0] == operands[1]) {
    reaches = true;
    exceeds = false;
  } else if (value && *value < std::numeric_limits<std::int64_t>::max()) {
    reaches = is_at_least(operands[flipped ? 1 : 0], *value);
    exceeds = is_at_least(operands[flipped ? 1 : 0], *value + 1);
  }
  const Op op = test->op;
  if (op == Op::Equal || op == Op::NotEqual)
    return reaches && exceeds ? std::optional((*reaches != *exceeds) == (op == Op::Equal))
                              : std::nullopt;
  const bool above = (op == Op::Greater || op == Op::GreaterEqual) != flipped;
  const bool strict = op == Op::Less || op == Op::Greater;
  const std::optional<bool> known = above == strict ? exceeds : reaches;
  return known ? std::optional(*known == above) : std::nullopt;
}

}  // namespace

Expr decided(const Expr& node) {
  const auto& operands = node->operands;
  switch (node->op) {
    case Op::And:
      return both(operands[0], operands[1]);
    case Op::Or:
      return either(operands[0], operands[1]);
    case Op::Not:
      return operands[0]->op == Op::Literal ? negation(operands[0]) : node;
    case Op::Select:
      return operands[0]->op == Op::Literal ? operands[operands[0]->value == 0 ? 2 : 1] : node;
    default:
      const std::optional<bool> known = foregone(node);
      return known ? boolean(*known) : node;
  }
}

}  // namespace stencilcc::ir
