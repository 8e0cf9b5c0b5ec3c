// Keeps a running maximum for each lane, where the order of the terms cannot show in the result.
//
//   terms[lane] = fabs(r);            =>    terms[lane] = std::max(terms[lane], fabs(r));
//
// Order decides between two zeros, and what becomes of a NaN. So this is legal when no term has its
// sign set, and the source's own fold passes over NaNs.
#pragma once

#include <optional>

#include "passes/rewrites/reduction_terms.h"

namespace stencilcc::passes {

// Changes the body so that its folds need to run only once, after the terms of all blocks. Returns
// what must run for each lane before the first. Nothing, with no change, unless all folds allow it.
std::optional<ir::Block> keep_running_maxima(FoldedBody& body);

}  // namespace stencilcc::passes
