#include "emitters/mpi/boxes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/analysis/boxes.h"
#include "ir/polynomial.h"

namespace stencilcc::emitters::mpi {
using namespace ir;

std::string print_box(const ExpressionPrinter& print, const Box& box) {
  std::vector<std::string> parts = {constant_value(box.when) == 1 ? "1"
                                    : box.when->op == Op::Convert
                                        ? "!!(" + print.condition(box.when) + ")"
                                        : print.condition(box.when)};
  // In a list of `long`, C++ allows no narrowing.
  for (const auto& range : box.ranges)
    for (const Expr& end : {range->first, range->last}) {
      const Expr plain = safe_expr(Polynomial(end));
      const bool narrows = plain->type.kind == Kind::Unsigned && plain->type.bits == 64;
      parts.push_back(print.value(narrows ? cast(plain, wide_type()) : plain));
    }
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string print_boxes(const ExpressionPrinter& print, std::vector<Box> boxes) {
  tidy_boxes(boxes);
  std::vector<std::string> texts;
  texts.reserve(boxes.size());
  for (const Box& box : boxes) texts.push_back(print_box(print, box));
  return fmt::to_string(fmt::join(texts, ", "));
}

}  // namespace stencilcc::emitters::mpi
