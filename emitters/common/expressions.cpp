#include "emitters/common/expressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <stdexcept>

#include <span>
#include "ir/calls.h"
#include "ir/layout.h"
#include "ir/library.h"
#include "ir/path.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

bool is_real(const Type& type) { return type.kind != Kind::Complex && type.kind != Kind::Pointer; }

Expr bare(const Expr& expr) {
  const bool implicit =
      expr->op == Op::Convert && is_real(expr->type) && is_real(expr->operands[0]->type);
  return implicit ? expr->operands[0] : expr;
}

bool is_number(const Expr& expr) {
  return expr->op == Op::Convert && expr->operands[0]->op == Op::Literal;
}

// Two operands of one type, without the conversions that the language puts back.
std::pair<Expr, Expr> balanced(const Expr& left, const Expr& right, bool compared) {
  const Type& type = left->type;
  if (type != right->type || !is_real(type) || promoted(type) != type) return {left, right};
  const auto warns = [&](const Expr& operand) {  // -Wsign-compare
    return compared && type.kind == Kind::Unsigned && operand->type.kind == Kind::Signed &&
           constant_value(operand).value_or(-1) < 0;
  };
  const std::pair<Expr, Expr> keep_left = {left, bare(right)};
  const std::pair<Expr, Expr> keep_right = {bare(left), right};
  // A number takes the suffix `L`. Any other cast goes on a variable, but never on a loop's
  // counter.
  const bool has_suffix = type.spelling == "long" && (is_number(left) || is_number(right));
  const bool left_first = !compared && constant_value(left).has_value() == has_suffix;
  for (const auto& [a, b] :
       {std::pair(bare(left), bare(right)), left_first ? keep_left : keep_right,
        left_first ? keep_right : keep_left})
    if (common_type(a->type, b->type) == type && !warns(a) && !warns(b)) return {a, b};
  return {left, right};
}

// The macro of skew.h that the expression is, with the tile's end that it uses and its own operand.
std::optional<std::tuple<const char*, Expr, Expr>> as_clipping(const Expr& expr) {
  const auto has_end = [](const Expr& part, Op op, Intrinsic end) {
    return part->op == op && part->operands[1]->intrinsic == end;
  };
  const std::vector<Expr>& parts = expr->operands;
  if (has_end(expr, Op::Max, Intrinsic::TileFirst)) return {{"from", parts[1], parts[0]}};
  if (has_end(expr, Op::Min, Intrinsic::TileBound)) return {{"to", parts[1], parts[0]}};
  if (expr->op != Op::And || !has_end(parts[0], Op::GreaterEqual, Intrinsic::TileFirst) ||
      !has_end(parts[1], Op::Less, Intrinsic::TileBound))
    return std::nullopt;
  const std::vector<Expr>& low = parts[0]->operands;
  const std::vector<Expr>& high = parts[1]->operands;
  if (low[0] != high[0] || low[1]->operands != high[1]->operands) return std::nullopt;
  return {{"holds", low[1], low[0]}};
}

// In the names of the minimum and maximum for that type (arithmetic.h).
std::string_view type_prefix(const Type& type) {
  if (type.kind == Kind::Unsigned) return type.bits == 64 ? "ul" : "u";
  return type.bits == 64 ? "l" : "i";
}

bool is_bitwise(Op op) {
  return op == Op::BitAnd || op == Op::BitOr || op == Op::BitXor || op == Op::ShiftLeft ||
         op == Op::ShiftRight;
}

// The precedence that an operand needs, with the parentheses that -Wparentheses asks for.
int needed(Op parent, const Expr& operand, bool is_right) {
  const Op op = operand->op;
  const bool mixed =
      (is_bitwise(parent) && op != parent) || (is_comparison(parent) && is_comparison(op));
  if (op == Op::Not && (is_bitwise(parent) || is_comparison(parent))) return primary_precedence;
  return mixed ? prefix_precedence : info(parent).precedence + (is_right ? 1 : 0);
}

}  // namespace

std::string ExpressionPrinter::type(const Type& type) const {
  if (type.kind == Kind::Bool) return dialect_->cplusplus ? "bool" : "_Bool";
  return type.spelling;
}

std::string ExpressionPrinter::pointer_to(const Type& element, const std::string& pointer) const {
  return dialect_->cplusplus ? fmt::format("static_cast<{}*>({})", type(element), pointer)
                             : pointer;
}

std::string ExpressionPrinter::print(const Expr& expr, int precedence) const {
  const auto [text, binds] = text_of(expr);
  return binds < precedence ? "(" + text + ")" : text;
}

std::string ExpressionPrinter::test(const Expr& expr, int precedence) const {
  if (expr->op != Op::Convert) return print(expr, precedence);
  const Expr& operand = expr->operands[0];
  if (operand->op == Op::Read || operand->op == Op::BitAnd || !is_real(operand->type))
    return print(operand, precedence);
  return print(binary(Op::NotEqual, operand, integer(0)), precedence);
}

std::string ExpressionPrinter::assigned(const Expr& expr) const {
  return expr->type.kind == Kind::Bool ? test(expr, 0) : value(bare(expr));
}

std::string ExpressionPrinter::assignment(const Assign& assign) const {
  const std::string target = value(assign.target);
  const Expr result = bare(assign.value);
  const Op op = result->op;
  const bool arithmetic = (op >= Op::Multiply && op <= Op::Subtract) || is_bitwise(op);
  if (arithmetic && assign.target->type.kind != Kind::Bool) {
    const auto [left, right] = balanced(result->operands[0], result->operands[1], false);
    // A shift has the type of its left operand, whatever that of the count.
    const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
    if (left == assign.target && (!shifts || promoted(left->type) == result->type))
      return fmt::format("{} {}= {}", target, info(op).spelling, value(right));
  }
  return target + " = " + assigned(assign.value);
}

std::pair<std::string, int> ExpressionPrinter::access(const Expr& expr) const {
  const Symbol& symbol = (*region_)[expr->symbol];
  std::string text = names_->of(*region_, expr->symbol);
  const bool is_unary = text.starts_with('*');
  if (expr->operands.empty()) return {text, is_unary ? prefix_precedence : primary_precedence};
  if (is_unary) text = "(" + text + ")";
  std::vector<Expr> subscripts = expr->operands;
  if (!symbol.nested)
    subscripts =
        with_row_part(symbol, subscripts,
                      {horner_offset(*region_, row_of(symbol), row_part(symbol, subscripts))});
  for (std::size_t n = 0; n < subscripts.size(); ++n) {
    const Expr& subscript = subscripts[n];
    const Expr plain = bare(subscript);
    const bool same_value =
        plain->type.bits >= 32 && holds_all_values(subscript->type, plain->type);
    text += "[" + value(same_value ? plain : subscript) + "]";
    if (!symbol.path.empty()) text += symbol.path[n].member;
  }
  if (const std::int64_t unit = symbol.path.empty() ? 0 : symbol.path.back().length_unit; unit > 0)
    text = fmt::format("stencil_length(&{}, {})", text, unit);
  return {text, primary_precedence};
}

std::pair<std::string, int> ExpressionPrinter::conversion(const Expr& expr) const {
  const Expr& operand = expr->operands[0];
  const std::string name = type(expr->type);
  if (name == "long" && operand->op == Op::Literal && operand->type == int_type())
    return {fmt::format("{}L", *operand->value), primary_precedence};
  if (!dialect_->cplusplus || name.starts_with("_Complex"))
    return {fmt::format("({}){}", name, print(operand, prefix_precedence)), prefix_precedence};
  if (name.find(' ') == std::string::npos)
    return {fmt::format("{}({})", name, value(operand)), primary_precedence};
  return {fmt::format("static_cast<{}>({})", name, value(operand)), primary_precedence};
}

std::string ExpressionPrinter::function_call(const Expr& expr) const {
  if (const auto store = as_kept_store(expr)) return assignment(*store);
  if (is_slice(expr)) {
    const Expr& element = expr->operands[0];
    if (element->op != Op::Read) throw std::logic_error("a call has lost the place of its array");
    std::vector<Expr> index = element->operands;
    const Symbol& array = (*region_)[element->symbol];
    if (array.storage == Storage::Stack && index.size() == 1 && constant_value(index[0]) == 0)
      return names_->of(*region_, element->symbol);
    if (!array.nested) {
      const std::string text = value(element);
      return text.starts_with('*') ? text.substr(1) : "&" + text;
    }
    index.resize(index.size() - *constant_value(expr->operands[1]));
    const bool is_whole = constant_value(index.back()) == 0;
    if (is_whole) index.pop_back();
    return (is_whole ? "" : "&") + value(element.with(std::move(index)));
  }
  if (expr->intrinsic == Intrinsic::Reinterpret)
    return fmt::format("stencil_reinterpret({}, {}, {})", type(expr->type),
                       print(expr->operands[0], primary_precedence), value(expr->operands[1]));
  if (const auto function = host_function(expr)) {
    std::vector<std::string> arguments;
    for (const Expr& operand : expr->operands)
      arguments.push_back(function->is_generic
                              ? value(operand->type.is_integer()
                                          ? cast(operand, {Kind::Floating, 64, "double"})
                                          : operand)
                              : assigned(operand));
    return fmt::format(fmt::runtime(expr->type.kind == Kind::Bool ? "({}({}) != 0)" : "{}({})"),
                       function->name, fmt::join(arguments, ", "));
  }
  const bool is_method = expr->text.starts_with('.');
  // C converts to the parameters' types. In C++ another type could pick another overload.
  const bool converts = !dialect_->cplusplus ||
                        (expr->intrinsic != Intrinsic::None && !is_mathematical(expr->intrinsic));
  std::vector<std::string> arguments;
  for (std::size_t n = is_method ? 1 : 0; n < expr->operands.size(); ++n)
    arguments.push_back(converts ? assigned(expr->operands[n]) : value(expr->operands[n]));
  if (expr->intrinsic == Intrinsic::TilesInTime) {
    // So many numbers in a row need their names.
    constexpr std::array names = {"",     "",     "",     "slope",        "lag",
                                  "cell", "work", "busy", "wished_steps", "wished_width"};
    for (std::size_t n = 0; n < std::min(names.size(), arguments.size()); ++n)
      if (*names[n] != 0) arguments[n].insert(0, fmt::format("/*{}=*/", names[n]));
    constexpr std::size_t optional = 3;
    const auto is_zero = [](const Expr& operand) { return constant_value(operand) == 0; };
    if (arguments.size() == names.size() &&
        std::ranges::all_of(std::span(expr->operands).last(optional), is_zero))
      return fmt::format("STENCIL_TIME_TILES({})",
                         fmt::join(std::span(arguments).first(names.size() - optional), ", "));
  }
  return fmt::format("{}{}({})", is_method ? print(expr->operands[0], primary_precedence) : "",
                     expr->text, fmt::join(arguments, ", "));
}

std::string ExpressionPrinter::infix(const Expr& expr) const {
  const OpInfo& op = info(expr->op);
  const auto& operands = expr->operands;
  if (expr->op == Op::And || expr->op == Op::Or) {
    const auto part = [&](const Expr& operand) {
      return test(operand, operand->op == expr->op ? 0 : info(Op::And).precedence + 1);
    };
    return fmt::format("{} {} {}", part(operands[0]), op.spelling, part(operands[1]));
  }
  const bool shifts = expr->op == Op::ShiftLeft || expr->op == Op::ShiftRight;
  const auto [left, right] = shifts ? std::pair(operands[0], operands[1])
                                    : balanced(operands[0], operands[1], is_comparison(expr->op));
  return fmt::format("{} {} {}", print(left, needed(expr->op, left, false)), op.spelling,
                     print(right, needed(expr->op, right, true)));
}

std::pair<std::string, int> ExpressionPrinter::text_of(const Expr& expr) const {
  const OpInfo& op = info(expr->op);
  const auto& operands = expr->operands;
  switch (expr->op) {
    case Op::Literal:
      if (expr->type.kind == Kind::Bool && !dialect_->cplusplus)
        return {expr->value == 0 ? "0" : "1", op.precedence};
      return {expr->text, op.precedence};
    case Op::Constant:
      return {expr->text, op.precedence};
    case Op::Read:
      return access(expr);
    case Op::Cast:
    case Op::Convert:
      return conversion(expr);
    case Op::Call:
      return {function_call(expr), op.precedence};
    case Op::Not:
      return {"!" + test(operands[0], op.precedence), op.precedence};
    case Op::Negate:
    case Op::BitNot: {
      const Expr plain = bare(operands[0]);
      const std::string text =
          print(promoted(plain->type) == expr->type ? plain : operands[0], op.precedence);
      return {std::string(op.spelling) + (text.starts_with('-') ? "(" + text + ")" : text),
              op.precedence};
    }
    case Op::Select: {
      const auto [yes, no] = balanced(operands[1], operands[2], true);
      return {fmt::format("{} ? {} : {}", test(operands[0], op.precedence + 1),
                          print(yes, op.precedence + 1), print(no, op.precedence)),
              op.precedence};
    }
    default:
      break;
  }
  if (const auto clipping = as_clipping(expr)) {
    const auto& [macro, end, own] = *clipping;
    std::string arguments;
    for (const Expr& operand : end->operands) arguments += assigned(operand) + ", ";
    return {
        fmt::format("stencil_{}({}{})", macro, arguments, value(balanced(own, end, true).first)),
        primary_precedence};
  }
  if (op.notation == Notation::Infix) return {infix(expr), op.precedence};
  const auto [left, right] = balanced(operands[0], operands[1], true);
  if (expr->op != Op::FloorDivide)
    return {fmt::format("stencil_{}{}({}, {})", type_prefix(expr->type), op.spelling, value(left),
                        value(right)),
            op.precedence};
  // This is a macro, which would take the comma of a template's arguments for its own.
  const auto argument = [&](const Expr& operand) {
    const std::string text = value(operand);
    return text.find('<') != std::string::npos && text.find(',') != std::string::npos
               ? "(" + text + ")"
               : text;
  };
  return {fmt::format("stencil_{}({}, {})", op.spelling, argument(left), argument(right)),
          op.precedence};
}

std::string c_string(std::string_view text) {
  std::string result = "\"";
  for (const char byte : text) {
    if (byte == '"' || byte == '\\' || (byte == '?' && result.back() == '?')) result += '\\';
    result += byte == '\n' || byte == '\r' ? ' ' : byte;
  }
  return result + "\"";
}

std::string exit_arguments(const Exit& exit) {
  const auto literal = [](const std::string& text) {
    std::string result = c_string(text);
    // Each line's end has become a space.
    for (std::size_t from = 0, at = 1; from < text.size(); ++from, ++at) {
      if (result[at] == '\\') ++at;
      if (text[from] == '\n') result.replace(at++, 1, "\\n");
    }
    return result;
  };
  return fmt::format("{}, {}, {}", exit.status ? std::to_string(*exit.status) : "STENCIL_ABORT",
                     literal(exit.output), literal(exit.error));
}

std::string comment(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = text.substr(0, end);
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    // A backslash at the end, or its trigraph, would swallow the next line.
    const bool joins = line.ends_with('\\') || line.ends_with("?\?/");
    result += fmt::format("//{}{}{}\n", line.empty() ? "" : " ", line, joins ? " ." : "");
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

}  // namespace stencilcc::emitters
