// Makes a launch of one nest.
#pragma once

#include "ir/analysis/dependence.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// Returns whether the loop block[n] suits one. `threads` are those of a block.
bool map_to_grid(ir::Region& region, Context& context, ir::Dependences& dependences,
                 ir::Block& block, std::size_t n, const ir::Scope& scope, int threads);

}  // namespace stencilcc::passes
