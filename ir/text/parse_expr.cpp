#include "ir/text/parse_expr.h"

#include <fmt/format.h>

#include <utility>

#include "ir/text/syntax.h"

namespace stencilcc::ir::text {
namespace {

std::optional<Op> operator_at(const Token& token, std::size_t operands) {
  if (token.kind != TokenKind::Punctuation) return std::nullopt;
  return operator_from(token.text, operands);
}

}  // namespace

Expr ExprParser::expression() {
  const Tokens::Nesting nesting(*tokens_);
  Expr first = infix(select_precedence + 1);
  if (!tokens_->accept("?")) return first;
  const Expr if_true = expression();
  tokens_->expect(":");
  return select(first, if_true, expression());
}

Expr ExprParser::parenthesised() {
  tokens_->expect("(");
  Expr result = expression();
  tokens_->expect(")");
  return result;
}

std::optional<Expr> ExprParser::optional() {
  if (tokens_->accept("?")) return std::nullopt;
  return expression();
}

Type ExprParser::type() { return scope_->type(tokens_->expect(TokenKind::Name, "a type")); }

SymbolId ExprParser::symbol() {
  return scope_->symbol(tokens_->expect(TokenKind::Name, "a symbol"));
}

Expr ExprParser::infix(int least) {
  Expr result = prefix();
  for (auto op = operator_at(tokens_->peek(), 2); op && info(*op).precedence >= least;
       op = operator_at(tokens_->peek(), 2)) {
    tokens_->next();
    result = binary(*op, result, infix(info(*op).precedence + 1));
  }
  return result;
}

Expr ExprParser::prefix() {
  const auto op = operator_at(tokens_->peek(), 1);
  if (!op) return primary();
  const Tokens::Nesting nesting(*tokens_);
  tokens_->next();
  return unary(*op, prefix());
}

Expr ExprParser::primary() {
  const Token& token = tokens_->peek();
  if (token.is("(")) return parenthesised();
  if (token.kind == TokenKind::Number || token.is("true") || token.is("false")) {
    const auto literal = literal_from(tokens_->next().text);
    if (!literal) fail(token, fmt::format("invalid number '{}'", token.text));
    return *literal;
  }
  if (token.is("cast") || token.is("convert") || token.is("literal") || token.is("exact"))
    return stated_type_form(tokens_->next());
  if (token.kind == TokenKind::String) return function_call(tokens_->next());
  if (token.kind != TokenKind::Name || is_reserved(token.text)) tokens_->expected("an expression");
  return named(tokens_->next());
}

Expr ExprParser::named(const Token& name) {
  const Scope::Meaning* meaning = scope_->find(name);
  const bool typed_call = meaning == nullptr && tokens_->peek().is("<") && tokens_->peek(2).is(">");
  if (typed_call || tokens_->peek().is("(")) return function_call(name);
  if (const auto* constant = std::get_if<Expr>(meaning)) return *constant;
  const SymbolId id = scope_->symbol(name);
  return region_->read(id, tokens_->accept("[") ? list("]") : std::vector<Expr>());
}

Expr ExprParser::stated_type_form(const Token& word) {
  Node node{.type = angled_type()};
  if (word.is("cast") || word.is("convert")) {
    node.op = word.is("cast") ? Op::Cast : Op::Convert;
    node.operands = {parenthesised()};
    return Expr(std::move(node));
  }
  tokens_->expect("(");
  const Token& spelling = tokens_->expect(TokenKind::String, "a string");
  if (word.is("literal")) {
    node.text = spelling.text;
    if (tokens_->accept(",")) node.value = tokens_->integer();
    tokens_->expect(")");
    return Expr(std::move(node));
  }
  tokens_->expect(",");
  node.operands = list(")");
  const auto op = operator_from(spelling.text, node.operands.size());
  if (!op)
    fail(spelling,
         fmt::format("no operator '{}' takes {} operands", spelling.text, node.operands.size()));
  node.op = *op;
  return Expr(std::move(node));
}

Expr ExprParser::function_call(const Token& function) {
  const auto stated = tokens_->peek().is("<") ? std::optional(angled_type()) : std::nullopt;
  tokens_->expect("(");
  std::vector<Expr> arguments = list(")");
  const auto op = function.kind == TokenKind::Name ? operator_from(function.text, 2) : std::nullopt;
  if (!op) {
    const Type result = stated.value_or(implied_result(arguments));
    return call(function.text, result, std::move(arguments));
  }
  if (stated || arguments.size() != 2)
    fail(function, fmt::format("'{}' takes two operands and no type", function.text));
  return binary(*op, arguments[0], arguments[1]);
}

Type ExprParser::angled_type() {
  tokens_->expect("<");
  Type result = type();
  tokens_->expect(">");
  return result;
}

std::vector<Expr> ExprParser::list(std::string_view close) {
  std::vector<Expr> result;
  tokens_->list(close, [&] { result.push_back(expression()); });
  return result;
}

}  // namespace stencilcc::ir::text
