#include "ir/text/print_expr.h"

#include <fmt/format.h>

#include <cstddef>
#include <optional>

#include "ir/text/syntax.h"

namespace stencilcc::ir::text {
namespace {

// The operands without as many of their Converts as the parser would put back. There is no result
// if C's rules cannot give this node, as with an addition in `short`.
std::optional<std::vector<Expr>> written_operands(const Expr& expr) {
  const std::size_t count = expr->operands.size();
  if (operator_from(info(expr->op).spelling, count) != expr->op) return std::nullopt;
  // Each bit of `hidden` stands for an operand. The last operands are the first to lose theirs.
  for (unsigned hidden = 1U << count; hidden-- > 0;) {
    std::vector<Expr> operands = expr->operands;
    for (std::size_t n = 0; n < count; ++n)
      if ((hidden >> n & 1U) != 0 && operands[n]->op == Op::Convert)
        operands[n] = expr->operands[n]->operands.at(0);
    if (text::apply(expr->op, operands) == expr) return operands;
  }
  return std::nullopt;
}

}  // namespace

std::string ExprPrinter::print(const Expr& expr, int least) const {
  switch (expr->op) {
    case Op::Literal:
      return literal(expr);
    case Op::Constant:
      return is_exact() ? names_->of(expr) : expr->text;
    case Op::Read: {
      const std::string name =
          is_exact() ? names_->of(expr->symbol) : (*region_)[expr->symbol].name;
      return expr->operands.empty() ? name : fmt::format("{}[{}]", name, list(expr->operands));
    }
    case Op::Cast:
    case Op::Convert:
      return conversion(expr, least);
    case Op::Call:
      return function_call(expr);
    default:
      return operation(expr, least);
  }
}

std::string ExprPrinter::print_as(const Expr& expr, const Type& type) const {
  const bool implied = expr->op == Op::Convert && convert(expr->operands.at(0), type) == expr;
  return print(implied ? expr->operands[0] : expr);
}

std::string ExprPrinter::list(const std::vector<Expr>& exprs) const {
  std::string result;
  for (const Expr& expr : exprs) result += (result.empty() ? "" : ", ") + print(expr);
  return result;
}

std::string ExprPrinter::literal(const Expr& expr) const {
  if (!is_exact() || literal_from(expr->text) == expr) return expr->text;
  return fmt::format("literal<{}>({}{})", names_->of(expr->type), in_quotes(expr->text),
                     expr->value ? fmt::format(", {}", *expr->value) : "");
}

std::string ExprPrinter::conversion(const Expr& expr, int least) const {
  const bool implicit = expr->op == Op::Convert;
  if (!is_exact() && implicit) return print(expr->operands.at(0), least);
  const std::string operand = print(expr->operands.at(0));
  if (!is_exact()) return fmt::format("{}({})", expr->type.spelling, operand);
  return fmt::format("{}<{}>({})", implicit ? "convert" : "cast", names_->of(expr->type), operand);
}

std::string ExprPrinter::function_call(const Expr& expr) const {
  const std::string& name = expr->text;
  if (!is_exact() && name.starts_with('.')) {
    const std::string object = print(expr->operands.at(0), primary_precedence);
    return fmt::format("{}{}({})", object, name,
                       list({expr->operands.begin() + 1, expr->operands.end()}));
  }
  const std::string arguments = list(expr->operands);
  if (!is_exact()) return fmt::format("{}({})", name, arguments);
  const bool plain =
      is_name(name) && !is_reserved(name) && !names_->is_taken(name) && !operator_from(name, 2);
  const bool typed = expr->type != implied_result(expr->operands);
  return fmt::format("{}{}({})", plain ? name : in_quotes(name),
                     typed ? fmt::format("<{}>", names_->of(expr->type)) : "", arguments);
}

std::string ExprPrinter::operation(const Expr& expr, int least) const {
  const auto& [op, notation, spelling, precedence] = info(expr->op);
  const auto operands = is_exact() ? written_operands(expr) : expr->operands;
  if (!operands) {
    const std::string arguments = list(expr->operands);
    return fmt::format("exact<{}>({}, {})", names_->of(expr->type), in_quotes(spelling), arguments);
  }
  if (notation == Notation::Function) return fmt::format("{}({})", spelling, list(*operands));

  // Operands are printed one at a time, as the order decides how constants and types are numbered.
  std::string result;
  if (notation == Notation::Prefix) {
    result = std::string(spelling) + print(operands->at(0), primary_precedence);
  } else if (notation == Notation::Infix) {
    result = print(operands->at(0), precedence);
    result += fmt::format(" {} {}", spelling, print(operands->at(1), precedence + 1));
  } else {
    result = print(operands->at(0), precedence + 1);
    result += " ? " + print(operands->at(1), precedence + 1);
    result += " : " + print(operands->at(2), precedence);
  }
  return precedence < least ? "(" + result + ")" : result;
}

}  // namespace stencilcc::ir::text
