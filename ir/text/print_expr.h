// Expressions as text.
#pragma once

#include <string>
#include <vector>

#include "ir/region.h"
#include "ir/text/names.h"

namespace stencilcc::ir::text {

class ExprPrinter {
 public:
  // Text that parses back to the same expression.
  ExprPrinter(const Region& region, Names& names) : region_(&region), names_(&names) {}
  // Text for people: plain names, and no implicit conversions.
  explicit ExprPrinter(const Region& region) : region_(&region) {}

  // In parentheses if it binds less tightly than `least`.
  [[nodiscard]] std::string print(const Expr& expr, int least = 0) const;
  // For a place that converts its value to `type`, such as an assignment.
  [[nodiscard]] std::string print_as(const Expr& expr, const Type& type) const;

 private:
  [[nodiscard]] bool is_exact() const { return names_ != nullptr; }
  [[nodiscard]] std::string list(const std::vector<Expr>& exprs) const;
  [[nodiscard]] std::string literal(const Expr& expr) const;
  [[nodiscard]] std::string conversion(const Expr& expr, int least) const;
  [[nodiscard]] std::string function_call(const Expr& expr) const;
  [[nodiscard]] std::string operation(const Expr& expr, int least) const;

  const Region* region_;
  Names* names_ = nullptr;
};

}  // namespace stencilcc::ir::text
