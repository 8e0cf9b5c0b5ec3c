#include "ir/expr.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace stencilcc::ir {
namespace {

bool fits(std::int64_t value, const Type& type) {
  if (type.kind == Kind::Bool) return value == 0 || value == 1;
  if (type.kind == Kind::Unsigned && value < 0) return false;
  if (type.bits >= 64) return true;
  const std::int64_t limit = std::int64_t{1} << (type.bits - (type.kind == Kind::Signed ? 1 : 0));
  return value >= -limit && value < limit;
}

// The exact result, or nothing if there is none or the operator is not folded.
std::optional<std::int64_t> fold(Op op, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  const auto unless = [&](bool overflow) {
    return overflow ? std::nullopt : std::optional(result);
  };
  switch (op) {
    case Op::Add:
      return unless(__builtin_add_overflow(a, b, &result));
    case Op::Subtract:
      return unless(__builtin_sub_overflow(a, b, &result));
    case Op::Multiply:
      return unless(__builtin_mul_overflow(a, b, &result));
    case Op::Divide:
      return b > 0 ? std::optional(a / b) : std::nullopt;
    case Op::Remainder:
      return b > 0 ? std::optional(a % b) : std::nullopt;
    case Op::FloorDivide:
      return b > 0 ? std::optional(a / b - (a % b < 0 ? 1 : 0)) : std::nullopt;
    case Op::ShiftLeft:
      return b >= 0 && b < 62 ? fold(Op::Multiply, a, std::int64_t{1} << b) : std::nullopt;
    case Op::ShiftRight:
      return b >= 0 && b < 63 ? std::optional(a >> b) : std::nullopt;
    case Op::Less:
      return a < b;
    case Op::LessEqual:
      return a <= b;
    case Op::Greater:
      return a > b;
    case Op::GreaterEqual:
      return a >= b;
    case Op::Equal:
      return a == b;
    case Op::NotEqual:
      return a != b;
    case Op::BitAnd:
    case Op::And:
      return a & b;
    case Op::BitXor:
      return a ^ b;
    case Op::BitOr:
    case Op::Or:
      return a | b;
    case Op::Min:
      return std::min(a, b);
    case Op::Max:
      return std::max(a, b);
    default:
      return std::nullopt;
  }
}

std::optional<std::int64_t> unchecked_value(const Expr& expr) {
  if (expr->op == Op::Literal || expr->op == Op::Constant) return expr->value;
  if (expr->op == Op::Read || expr->op == Op::Call) return std::nullopt;
  const auto first = constant_value(expr->operands[0]);
  if (!first) return std::nullopt;
  switch (expr->op) {
    case Op::Cast:
    case Op::Convert:
      return expr->type.kind == Kind::Bool ? *first != 0 : *first;
    case Op::Select:
      return constant_value(expr->operands[*first != 0 ? 1 : 2]);
    case Op::Negate:
      return fold(Op::Subtract, 0, *first);
    case Op::Not:
      return *first == 0;
    case Op::BitNot:
      return ~*first;
    default:
      break;
  }
  const auto second = constant_value(expr->operands[1]);
  return second ? fold(expr->op, *first, *second) : std::nullopt;
}

bool is_literal(const Expr& expr, bool value) {
  return expr->op == Op::Literal && expr->value == static_cast<std::int64_t>(value);
}

}  // namespace

const std::vector<OpInfo>& operators() {
  using enum Notation;
  static const std::vector<OpInfo> table = {
      {Op::Literal, Special, "", primary_precedence},
      {Op::Constant, Special, "", primary_precedence},
      {Op::Read, Special, "", primary_precedence},
      {Op::Cast, Special, "", prefix_precedence},
      {Op::Convert, Special, "", prefix_precedence},
      {Op::Call, Special, "", primary_precedence},
      {Op::Select, Special, "?", select_precedence},
      {Op::Negate, Prefix, "-", prefix_precedence},
      {Op::Not, Prefix, "!", prefix_precedence},
      {Op::BitNot, Prefix, "~", prefix_precedence},
      {Op::Multiply, Infix, "*", 11},
      {Op::Divide, Infix, "/", 11},
      {Op::Remainder, Infix, "%", 11},
      {Op::Add, Infix, "+", 10},
      {Op::Subtract, Infix, "-", 10},
      {Op::ShiftLeft, Infix, "<<", 9},
      {Op::ShiftRight, Infix, ">>", 9},
      {Op::Less, Infix, "<", 8},
      {Op::LessEqual, Infix, "<=", 8},
      {Op::Greater, Infix, ">", 8},
      {Op::GreaterEqual, Infix, ">=", 8},
      {Op::Equal, Infix, "==", 7},
      {Op::NotEqual, Infix, "!=", 7},
      {Op::BitAnd, Infix, "&", 6},
      {Op::BitXor, Infix, "^", 5},
      {Op::BitOr, Infix, "|", 4},
      {Op::And, Infix, "&&", 3},
      {Op::Or, Infix, "||", 2},
      {Op::Min, Function, "min", primary_precedence},
      {Op::Max, Function, "max", primary_precedence},
      {Op::FloorDivide, Function, "floor_div", primary_precedence},
  };
  return table;
}

const OpInfo& info(Op op) { return operators()[static_cast<std::size_t>(op)]; }

bool is_comparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

Expr::Expr() {
  static const auto zero = std::make_shared<const Node>(Node{.value = 0, .text = "0"});
  node_ = zero;
}

Expr::Expr(Node node) : node_(std::make_shared<const Node>(std::move(node))) {
  if (node_->op == Op::Read) reads_ = bit(node_->symbol);
  for (const Expr& operand : node_->operands) reads_ |= operand.reads_;
}

Expr Expr::with(std::vector<Expr> operands) const {
  return Expr({node_->op, node_->type, std::move(operands), node_->symbol, node_->value,
               node_->text, node_->intrinsic});
}

int compare(const Expr& a, const Expr& b) {
  if (&*a == &*b) return 0;
  const auto key = [](const Node& node) {
    const bool number = node.op == Op::Literal && node.value;
    return std::tuple(node.op, node.symbol, node.type.kind, node.type.bits, node.value,
                      number ? std::string_view() : node.text, node.operands.size());
  };
  if (const auto order = key(*a) <=> key(*b); std::is_neq(order)) return std::is_lt(order) ? -1 : 1;
  for (std::size_t n = 0; n < a->operands.size(); ++n)
    if (const int order = compare(a->operands[n], b->operands[n])) return order;
  return 0;
}

Expr integer(std::int64_t value, const Type& type) {
  if (value == std::numeric_limits<std::int64_t>::min())
    return convert(binary(Op::Subtract, integer(value + 1, wide_type()), integer(1)), type);
  const std::int64_t size = value < 0 ? -value : value;
  const Expr literal({.type = fits(size, int_type()) ? int_type() : wide_type(),
                      .value = size,
                      .text = std::to_string(size)});
  const bool too_large = type == int_type() && literal->type != type;
  return convert(value < 0 ? unary(Op::Negate, literal) : literal, too_large ? wide_type() : type);
}

Expr boolean(bool value) {
  return Expr({.type = bool_type(), .value = value ? 1 : 0, .text = value ? "true" : "false"});
}

Expr read(SymbolId symbol, const Type& type, std::vector<Expr> index) {
  return Expr({.op = Op::Read, .type = type, .operands = std::move(index), .symbol = symbol});
}

Expr convert(const Expr& value, const Type& type) {
  return value->type == type ? value : Expr({.op = Op::Convert, .type = type, .operands = {value}});
}

Expr cast(const Expr& value, const Type& type) {
  return value->type == type ? value : Expr({.op = Op::Cast, .type = type, .operands = {value}});
}

Expr call(Intrinsic intrinsic, const Type& type, std::vector<Expr> arguments) {
  return Expr({.op = Op::Call,
               .type = type,
               .operands = std::move(arguments),
               .text = std::string(info(intrinsic).name),
               .intrinsic = intrinsic});
}

Expr call(std::string function, const Type& type, std::vector<Expr> arguments) {
  const bool constructs = type.kind == Kind::Complex && function == type.spelling;
  const Intrinsic intrinsic = constructs ? Intrinsic::Complex : intrinsic_named(function);
  return Expr({.op = Op::Call,
               .type = type,
               .operands = std::move(arguments),
               .text = std::move(function),
               .intrinsic = intrinsic});
}

Expr unary(Op op, const Expr& operand) {
  const Type type = op == Op::Not ? bool_type() : promoted(operand->type);
  return Expr({.op = op, .type = type, .operands = {convert(operand, type)}});
}

Expr binary(Op op, const Expr& left, const Expr& right) {
  Type type = common_type(left->type, right->type);
  std::vector<Expr> operands = {left, right};
  if (op == Op::ShiftLeft || op == Op::ShiftRight) {
    type = promoted(left->type);
    operands[0] = convert(left, type);
  } else if (left->type.kind == Kind::Complex || right->type.kind == Kind::Complex) {
    type = left->type.kind == Kind::Complex ? left->type : right->type;
  } else {
    if (op == Op::And || op == Op::Or) type = bool_type();
    operands = {convert(left, type), convert(right, type)};
  }
  return Expr({.op = op, .type = is_comparison(op) ? bool_type() : type, .operands = operands});
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  const Type type =
      if_true->type == if_false->type ? if_true->type : common_type(if_true->type, if_false->type);
  return Expr({.op = Op::Select,
               .type = type,
               .operands = {convert(condition, bool_type()), convert(if_true, type),
                            convert(if_false, type)}});
}

Expr both(const Expr& a, const Expr& b) {
  if (is_literal(a, true) || is_literal(b, false)) return b;
  if (is_literal(b, true) || is_literal(a, false)) return a;
  return binary(Op::And, a, b);
}

Expr either(const Expr& a, const Expr& b) {
  if (is_literal(a, false) || is_literal(b, true)) return b;
  if (is_literal(b, false) || is_literal(a, true)) return a;
  return binary(Op::Or, a, b);
}

Expr negation(const Expr& condition) {
  const auto& operands = condition->operands;
  if (condition->op == Op::Literal) return boolean(condition->value == 0);
  if (condition->op == Op::Not) return operands[0];
  if (condition->op == Op::And) return either(negation(operands[0]), negation(operands[1]));
  if (condition->op == Op::Or) return both(negation(operands[0]), negation(operands[1]));
  // A floating comparison and its reverse are both false for a NaN.
  if (is_comparison(condition->op) && operands[0]->type.is_integer()) {
    for (const auto& [one, other] :
         {std::pair(Op::Less, Op::GreaterEqual), std::pair(Op::Greater, Op::LessEqual),
          std::pair(Op::Equal, Op::NotEqual)}) {
      if (condition->op == one || condition->op == other)
        return binary(condition->op == one ? other : one, operands[0], operands[1]);
    }
  }
  return unary(Op::Not, condition);
}

std::optional<std::int64_t> constant_value(const Expr& expr) {
  if (!expr->type.is_integer() && expr->type.kind != Kind::Bool) return std::nullopt;
  const auto value = unchecked_value(expr);
  return value && fits(*value, expr->type) ? value : std::nullopt;
}

}  // namespace stencilcc::ir
