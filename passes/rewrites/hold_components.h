// Holds the few components of a point in a local array, while a block works on them.
//
//   for (p = 0; p < 5; ++p)                   double x_held[5];
//     for (r = 0; r < 5; ++r)                 for (n ...) x_held[n] = x[j, i, n];
//       x[j, i, r] -= f * x[j, i, p];   =>    for (p ...) for (r ...) x_held[r] -= f * x_held[p];
//                                             for (n ...) x[j, i, n] = x_held[n];
//
// Legal when the block certainly touches each of them, and certainly stores to each that it may
// store to, and reaches them in no other way.
#pragma once

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// Takes each point whose components are used many times, in the block and in the loops within it.
// Adds what it assumes to `assumed`.
void hold_components(ir::Region& region, ir::Dependences& dependences, ir::Block& block,
                     const ir::Scope& scope, ir::Assumptions& assumed);

}  // namespace stencilcc::passes
