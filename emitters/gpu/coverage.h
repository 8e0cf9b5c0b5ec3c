// Which of a launch's loops have a worker for each iteration, and so need not be printed as loops.
#pragma once

#include <set>

#include "ir/region.h"

namespace stencilcc::emitters::gpu {

// What the launch's counts are of: the Grid's threads, Blocks or Warps.
ir::GpuMapping grid_unit(const ir::Launch& launch);

// The counters of the spread loops whose lengths are proved not to exceed their launches' counts,
// or the width of a block or a warp. The tree stores no such claim, so any counts stay right.
std::set<ir::SymbolId> covered_loops(const ir::Region& region);

}  // namespace stencilcc::emitters::gpu
