// Prints lists of boxes, and statements that say one thing of several fields.
#pragma once

#include <string>
#include <vector>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters::mpi {

// In braces, as a `stencil_box`.
std::string print_box(const ExpressionPrinter& print, const ir::Box& box);
// As few and as short as they can be.
std::string print_boxes(const ExpressionPrinter& print, std::vector<ir::Box> boxes);

// `macro(call, a, rest)` or `macro(call, (a, b), rest)`, in the order of their first names.
class FieldStatements {
 public:
  explicit FieldStatements(std::string call) : call_(std::move(call)) {}

  void add(const std::string& macro, const std::string& name, const std::string& rest);
  // Gives the last statement another macro. False if there is none.
  bool end_with(const std::string& macro);
  [[nodiscard]] std::string text() const;

 private:
  struct Statement {
    std::string macro;
    std::vector<std::string> names;
    std::string rest;
  };

  std::string call_;
  std::vector<Statement> statements_;
};

}  // namespace stencilcc::emitters::mpi
