// Prints expressions as C or C++, with no cast or parenthesis that a person would leave out.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "emitters/common/names.h"

namespace stencilcc::emitters {

class ExpressionPrinter {
 public:
  ExpressionPrinter(const ir::Region& region, const ir::Dialect& dialect, const Names& names)
      : region_(&region), dialect_(&dialect), names_(&names) {}

  [[nodiscard]] std::string value(const ir::Expr& expr) const { return print(expr, 0); }
  // Where the language converts to the expression's type anyway: after `=`, or as a condition.
  [[nodiscard]] std::string assigned(const ir::Expr& expr) const;
  // Where it goes into a wide integer, as the length of an array does.
  [[nodiscard]] std::string length(const ir::Expr& expr) const {
    return expr->type.bits < 64 ? value(expr) : assigned(expr);
  }
  [[nodiscard]] std::string condition(const ir::Expr& expr) const { return test(expr, 0); }
  // `a = b`, or `a += b` and the like where that says the same.
  [[nodiscard]] std::string assignment(const ir::Assign& assign) const;
  [[nodiscard]] std::string type(const ir::Type& type) const;
  // Converts a void pointer.
  [[nodiscard]] std::string pointer_to(const ir::Type& element, const std::string& pointer) const;

 private:
  // In parentheses unless it binds at least as tightly as `precedence`.
  [[nodiscard]] std::string print(const ir::Expr& expr, int precedence) const;
  [[nodiscard]] std::pair<std::string, int> text_of(const ir::Expr& expr) const;
  [[nodiscard]] std::string test(const ir::Expr& expr, int precedence) const;
  [[nodiscard]] std::pair<std::string, int> access(const ir::Expr& expr) const;
  [[nodiscard]] std::pair<std::string, int> conversion(const ir::Expr& expr) const;
  [[nodiscard]] std::string function_call(const ir::Expr& expr) const;
  [[nodiscard]] std::string infix(const ir::Expr& expr) const;

  const ir::Region* region_;
  const ir::Dialect* dialect_;
  const Names* names_;
};

// Any text as a string literal.
std::string c_string(std::string_view text);
// The arguments of stencil_exit().
std::string exit_arguments(const ir::Exit& exit);

// Any text as `//` lines.
std::string comment(std::string_view text);

}  // namespace stencilcc::emitters
