// Reductions in a launch.
#pragma once

#include "passes/gpu/launches.h"
#include "passes/rewrites/partial_results.h"

namespace stencilcc::passes {

// Gives each warp a tile of the last of the loops, which lie within one another in the launch's
// body and have rectangular bounds. Returns the declarations that must come before the launch.
ir::Block reduce_by_warps(ir::Region& region, ir::Model& model, ir::Launch& launch,
                          const std::vector<PlacedLoop>& loops,
                          const std::map<ir::SymbolId, ir::Reduction>& reductions);

}  // namespace stencilcc::passes
