// Exchanges a loop with the one that is its body. Cheap definitions between the two move inside.
//
//   for (k ...)           for (j ...)
//     for (j ...)    =>     for (k ...)
//
// Legal when no iteration conflicts with one that is later in the outer loop and earlier in the
// inner.
#pragma once

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// The loop that ends this one's body, if only declarations stand before it.
const ir::Loop* next_in_band(const ir::Loop& outer);

// Whether the nest has the shape for it, and then whether the dependences allow it.
ir::Verdict suits_exchange(const ir::Model& model, const ir::Stmt& nest);
ir::Verdict may_exchange(ir::Dependences& dependences, const ir::Stmt& nest,
                         const ir::Scope& scope);
// Neither loop of the result is promised.
ir::Stmt interchanged(const ir::Stmt& nest);

}  // namespace stencilcc::passes
