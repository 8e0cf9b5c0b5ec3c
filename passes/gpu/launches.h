// What the passes for a device share.
#pragma once

#include <functional>
#include <vector>

#include "ir/analysis/dependence.h"
#include "passes/rewrites/inner_loop.h"

namespace stencilcc::passes {

inline constexpr int warp_threads = 32;

// Calls `action` on each Launch.
void for_each_launch(ir::Block& block, const ir::Scope& scope,
                     const std::function<void(ir::Launch&, const ir::Scope&)>& action);
// The loops in the block that are spread, outermost first.
std::vector<PlacedLoop> spread_loops(ir::Block& block, const ir::Scope& scope);

// Whether neighbouring iterations of the loop touch neighbouring elements, more often than not.
bool is_along_memory(const ir::Region& region, const ir::Loop& loop, const ir::Scope& scope);

}  // namespace stencilcc::passes
