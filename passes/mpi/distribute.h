// What the rest of the compiler needs of the pass Distribute.
#pragma once

#include "passes/pipeline/pipeline.h"

namespace stencilcc::passes {

// The pass with its defaults, unless the steps begin with it. Other passes would make of a region's
// loops what can no longer be split.
Steps distribution_before(const Steps& steps);

// Runs `action` while the parts have the source's strides, which the entry checks are about.
void with_source_strides(ir::Region& region, const std::function<void()>& action);
// Gives the bounds of each rim variables of their own.
void name_rims(ir::Region& region);
// Forgets the parts that other passes have left unused.
void prune_distribution(ir::Region& region);

}  // namespace stencilcc::passes
