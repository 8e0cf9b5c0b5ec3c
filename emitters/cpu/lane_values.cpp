#include "emitters/cpu/lane_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ir/walk.h"

namespace stencilcc::emitters {

using namespace ir;

namespace {

Expr spelled(std::string text, const Type& type) {
  return Expr({.op = Op::Constant, .type = type, .text = std::move(text)});
}

bool touches_memory(const Expr& expr) {
  return any(expr,
             [](const Expr& node) { return node->op == Op::Read && !node->operands.empty(); });
}

}  // namespace

std::string LaneValues::plural(const Type& type) {
  if (type.kind == Kind::Bool) return "mask";
  if (type.kind == Kind::Floating) return type.bits == 64 ? "doubles" : "floats";
  return std::string(type.kind == Kind::Unsigned ? "u" : "") + (type.bits == 64 ? "longs" : "ints");
}

bool LaneValues::is_idle_safe(const Expr& expr) const {
  return !any(expr, [&](const Expr& node) {
    if (!lanes_->varies(node))
      return node->op == Op::Call || (node->op == Op::Read && !node->operands.empty()) ||
             (node->op == Op::Read && (*region_)[node->symbol].spelling.starts_with('*')) ||
             (node->type.is_integer() && node->operands.size() == 2 &&
              (node->op == Op::Divide || node->op == Op::Remainder || node->op == Op::ShiftLeft ||
               node->op == Op::ShiftRight)) ||
             (is_conversion(node) && node->type.is_integer() &&
              !node->operands[0]->type.is_integer());
    if (node->op == Op::Read && !node->operands.empty())
      return lanes_->is_vector(node->symbol) || lanes_->stride(node) != 1 ||
             !(*region_)[node->symbol].path.empty();
    return !lanes_->is_vector_operation(node) || has_exact_vector_version(node);
  });
}

std::string LaneValues::named(const char* hint, const Type& type, const std::string& value) {
  std::string name = names_->fresh(hint);
  before_ += fmt::format("const stencil_{} {} = {};\n", plural(type), name, value);
  return name;
}

std::string LaneValues::operand(const Expr& expr, const std::string& mask, int precedence) {
  const auto [text, binds] = text_of(expr, mask);
  return binds < precedence ? "(" + text + ")" : text;
}

// Beside a vector, a scalar stands for itself in each lane.
std::string LaneValues::operand_or_scalar(const Expr& expr, const std::string& mask,
                                          int precedence) {
  if (lanes_->varies(expr) || expr->type.kind == Kind::Bool) return operand(expr, mask, precedence);
  const std::string text = print_->value(expr);
  return info(expr->op).precedence < precedence && !is_conversion(expr) ? "(" + text + ")" : text;
}

std::string LaneValues::narrowed(const Expr& condition, const std::string& mask) {
  return mask + " & " + operand(condition, mask, prefix_precedence);
}

std::string LaneValues::access(const char* verb, const Expr& element) const {
  const Polynomial stride = *lanes_->stride(element);
  std::string place = print_->value(element);
  // The first lane may be one that takes no part, whose subscript would lie before its row.
  std::vector<Expr> index = element->operands;
  const Symbol& field = (*region_)[element->symbol];
  if (field.nested && field.path.empty() && Polynomial(index.back()).constant_term() < 0) {
    const Expr column = std::exchange(index.back(), integer(0));
    place = fmt::format("{} + ({})", print_->value(element.with(index)), print_->assigned(column));
  }
  return fmt::format("stencil_{}_{}{}(&{}{}", verb, stride == 1 ? "" : "strided_",
                     plural(element->type), place,
                     stride == 1 ? "" : ", " + print_->assigned(stride.expr(wide_type())));
}

LaneValues::Text LaneValues::read(const Expr& expr, const std::string& mask) {
  if (lanes_->is_vector(expr->symbol)) return {print_->value(expr), primary_precedence};
  if (expr->operands.empty())
    return {fmt::format("stencil_ramp_{}({}, {})", plural(expr->type), print_->value(expr),
                        print_->assigned(lanes_->slope(expr)->expr())),
            primary_precedence};
  return {fmt::format("{}, {})", access("load", expr), mask), primary_precedence};
}

LaneValues::Text LaneValues::conversion(const Expr& expr, const std::string& mask) {
  const Expr& from = expr->operands[0];
  if (from->type == expr->type) return text_of(from, mask);
  if (expr->type.kind == Kind::Bool)
    return infix(binary(Op::NotEqual, from, integer(0, from->type)), mask);
  const std::string value = from->type.kind == Kind::Bool
                                ? "-" + operand(from, mask, primary_precedence)
                                : vector(from, mask);
  return {fmt::format("stencil_convert({}, stencil_{})", value, plural(expr->type)),
          primary_precedence};
}

LaneValues::Text LaneValues::infix(const Expr& expr, const std::string& mask) {
  const OpInfo& op = info(expr->op);
  const bool is_arithmetic = expr->op >= Op::Multiply && expr->op <= Op::Subtract;
  const int needed = is_arithmetic ? op.precedence : prefix_precedence;
  const bool shifts = expr->op == Op::ShiftLeft || expr->op == Op::ShiftRight;
  const std::string left = operand_or_scalar(expr->operands[0], mask, needed);
  const std::string right =
      shifts ? std::to_string(*constant_value(expr->operands[1]))
             : operand_or_scalar(expr->operands[1], mask, needed + (is_arithmetic ? 1 : 0));
  const std::string text = fmt::format("{} {} {}", left, op.spelling, right);
  if (!is_comparison(expr->op)) return {text, op.precedence};
  return {"stencil_where(" + text + ")", primary_precedence};
}

// An operand that only the lanes of `mask` evaluate, of which there may be none.
std::string LaneValues::arm(const Expr& expr, const std::string& mask) {
  if (is_idle_safe(expr))
    return operand(
        expr, touches_memory(expr) ? named("wanted", bool_type(), mask) : "stencil_all_lanes()",
        prefix_precedence);
  const std::string wanted = named("wanted", bool_type(), mask);
  std::string name = names_->fresh("chosen");
  const std::string earlier = take_statements();
  const std::string value = vector(expr, wanted);
  before_ =
      fmt::format("{0}stencil_{1} {2} = {{0}};\nif (stencil_any({3})) {{\n{4}{2} = {5};\n}}\n",
                  earlier, plural(expr->type), name, wanted, before_, value);
  return name;
}

LaneValues::Text LaneValues::choice(const Expr& expr, const std::string& mask) {
  const auto& operands = expr->operands;
  std::string test = operand(operands[0], mask, prefix_precedence);
  if (std::any_of(operands.begin() + 1, operands.end(),
                  [&](const Expr& part) { return touches_memory(part) || !is_idle_safe(part); }))
    test = named("test", bool_type(), test);
  const std::string first =
      arm(operands[1], fmt::format("{} & {}{}", mask, expr->op == Op::Or ? "~" : "", test));
  if (expr->op != Op::Select)
    return {fmt::format("{} {} {}", test, expr->op == Op::Or ? '|' : '&', first),
            info(Op::BitOr).precedence};
  const std::string second = arm(operands[2], fmt::format("{} & ~{}", mask, test));
  return {fmt::format("stencil_select_{}({}, {}, {})", plural(expr->type), test, first, second),
          primary_precedence};
}

LaneValues::Text LaneValues::call(const Expr& expr, const std::string& mask) {
  std::vector<std::string> arguments;
  for (const Expr& part : expr->operands)
    arguments.push_back(vector(convert(part, expr->type), mask));
  if (has_exact_vector_version(expr)) arguments.push_back(mask);
  return {fmt::format("stencil_{}_{}({})",
                      expr->op == Op::Call ? info(expr->intrinsic).name : info(expr->op).spelling,
                      plural(expr->type), fmt::join(arguments, ", ")),
          primary_precedence};
}

Expr LaneValues::lane_of(const std::string& vector, const Type& type) const {
  return spelled(fmt::format(fmt::runtime(type.kind == Kind::Bool ? "({}[{}] != 0)" : "{}[{}]"),
                             vector, lane_),
                 type);
}

Expr LaneValues::in_one_lane(const Expr& expr) const {
  return rewrite(expr, [&](const Expr& node) {
    if (node->op != Op::Read) return node;
    if (lanes_->is_vector(node->symbol)) return lane_of(print_->value(node), node->type);
    if (!node->operands.empty() || !lanes_->varies(node)) return node;
    const Polynomial ahead = *lanes_->slope(node) * Polynomial::atom(spelled(lane_, int_type()));
    return convert(ahead.added_to(node), node->type);
  });
}

std::string LaneValues::each_lane(const Assign& assign, const std::string& mask) const {
  return fmt::format("STENCIL_EACH_LANE({}, {}) {{\n{} = {};\n}}\n", lane_, mask,
                     print_->value(in_one_lane(assign.target)),
                     print_->assigned(in_one_lane(assign.value)));
}

// The operands of a call or a division are still worked out in vectors.
std::string LaneValues::lane_by_lane(const Expr& expr, const std::string& mask) {
  std::vector<Expr> operands = expr->operands;
  const bool evaluates_all =
      expr->op != Op::Read && expr->op != Op::Select && expr->op != Op::And && expr->op != Op::Or;
  for (Expr& part : operands)
    if (evaluates_all && !part->operands.empty() && lanes_->varies(part) && has_vectors(part->type))
      part = lane_of(named("operand", part->type, vector(part, mask)), part->type);
  const Expr scalar = in_one_lane(expr.with(std::move(operands)));
  std::string name =
      names_->fresh(expr->op == Op::Read ? (*region_)[expr->symbol].name + "_lanes" : "result");
  before_ +=
      fmt::format("stencil_{0} {1} = {{0}};\nSTENCIL_EACH_LANE({2}, {3}) {{\n{1}[{2}] = {4};\n}}\n",
                  plural(expr->type), name, lane_, mask,
                  expr->type.kind == Kind::Bool ? "(" + print_->condition(scalar) + ") ? -1 : 0"
                                                : print_->assigned(scalar));
  return name;
}

LaneValues::Text LaneValues::text_of(const Expr& expr, const std::string& mask) {
  if (!lanes_->varies(expr))
    return {fmt::format("stencil_splat_{}({})", plural(expr->type), print_->assigned(expr)),
            primary_precedence};
  if (!lanes_->is_vector_operation(expr)) return {lane_by_lane(expr, mask), primary_precedence};
  switch (expr->op) {
    case Op::Read:
      return read(expr, mask);
    case Op::Cast:
    case Op::Convert:
      return conversion(expr, mask);
    case Op::Select:
    case Op::And:
    case Op::Or:
      return choice(expr, mask);
    case Op::Call:
    case Op::Min:
    case Op::Max:
      return call(expr, mask);
    case Op::Negate:
    case Op::Not:
    case Op::BitNot:
      return {(expr->op == Op::Negate ? "-" : "~") +
                  operand(expr->operands[0], mask, primary_precedence),
              prefix_precedence};
    default:
      return infix(expr, mask);
  }
}

}  // namespace stencilcc::emitters
