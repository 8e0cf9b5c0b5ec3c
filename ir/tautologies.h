// Conditions that the types of their operands decide. Inlining and isl both leave such tests, and
// compilers warn about them.
#pragma once

#include "ir/expr.h"

namespace stencilcc::ir {

// Folds this node if it is such a comparison, or logic on a literal.
Expr decided(const Expr& node);

}  // namespace stencilcc::ir
