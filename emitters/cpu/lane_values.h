// Prints the expressions of a loop in lanes, as operations on the vectors of stencil/lanes.h.
#pragma once

#include <string>

#include "emitters/common/expressions.h"
#include "ir/analysis/lanes.h"

namespace stencilcc::emitters {

class LaneValues {
 public:
  LaneValues(const ir::Region& region, const ir::Lanes& lanes, const ExpressionPrinter& print,
             Names& names)
      : region_(&region),
        lanes_(&lanes),
        print_(&print),
        names_(&names),
        lane_(names.fresh("lane")) {}

  // A vector that holds the value in the lanes of `mask`, one of which must be set.
  std::string vector(const ir::Expr& expr, const std::string& mask) {
    return text_of(expr, mask).first;
  }
  // The lanes of `mask` in which the condition holds.
  std::string narrowed(const ir::Expr& condition, const std::string& mask);
  // The statements that must run before those values are used.
  std::string take_statements() { return std::exchange(before_, {}); }

  // The assignment, made for one lane after the other.
  [[nodiscard]] std::string each_lane(const ir::Assign& assign, const std::string& mask) const;
  // A call that loads or stores, up to its last arguments.
  [[nodiscard]] std::string access(const char* verb, const ir::Expr& element) const;

  // Whether evaluating it is harmless and cheap even if no lane needs it.
  [[nodiscard]] bool is_idle_safe(const ir::Expr& expr) const;

  // `doubles`, as in the type `stencil_doubles` and the function `stencil_select_doubles`.
  static std::string plural(const ir::Type& type);

 private:
  using Text = std::pair<std::string, int>;  // With its precedence.

  Text text_of(const ir::Expr& expr, const std::string& mask);
  std::string operand(const ir::Expr& expr, const std::string& mask, int precedence);
  std::string operand_or_scalar(const ir::Expr& expr, const std::string& mask, int precedence);
  std::string named(const char* hint, const ir::Type& type, const std::string& value);
  Text read(const ir::Expr& expr, const std::string& mask);
  Text conversion(const ir::Expr& expr, const std::string& mask);
  Text infix(const ir::Expr& expr, const std::string& mask);
  Text choice(const ir::Expr& expr, const std::string& mask);
  Text call(const ir::Expr& expr, const std::string& mask);
  std::string arm(const ir::Expr& expr, const std::string& mask);
  std::string lane_by_lane(const ir::Expr& expr, const std::string& mask);
  [[nodiscard]] ir::Expr in_one_lane(const ir::Expr& expr) const;
  [[nodiscard]] ir::Expr lane_of(const std::string& vector, const ir::Type& type) const;

  const ir::Region* region_;
  const ir::Lanes* lanes_;
  const ExpressionPrinter* print_;
  Names* names_;
  std::string lane_;
  std::string before_;
};

}  // namespace stencilcc::emitters
