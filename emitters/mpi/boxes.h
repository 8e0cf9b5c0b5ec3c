// Prints lists of boxes.
#pragma once

#include <string>
#include <vector>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters::mpi {

// In braces, as a `stencil_box`.
std::string print_box(const ExpressionPrinter& print, const ir::Box& box);
// As few and as short as they can be.
std::string print_boxes(const ExpressionPrinter& print, std::vector<ir::Box> boxes);

}  // namespace stencilcc::emitters::mpi
