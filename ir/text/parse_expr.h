// Expressions from text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/region.h"
#include "ir/text/lexer.h"
#include "ir/text/scope.h"

namespace stencilcc::ir::text {

// Puts in C's implicit conversions. Whether the result is well typed is for the verifier to say.
class ExprParser {
 public:
  ExprParser(Tokens& tokens, const Scope& scope, const Region& region)
      : tokens_(&tokens), scope_(&scope), region_(&region) {}

  Expr expression();
  Expr parenthesised();
  // An expression, or `?` for none.
  std::optional<Expr> optional();
  Type type();
  SymbolId symbol();

 private:
  Expr infix(int least);
  Expr prefix();
  Expr primary();
  Expr named(const Token& name);
  Expr stated_type_form(const Token& word);
  Expr function_call(const Token& function);
  Type angled_type();
  std::vector<Expr> list(std::string_view close);

  Tokens* tokens_;
  const Scope* scope_;
  const Region* region_;
};

}  // namespace stencilcc::ir::text
