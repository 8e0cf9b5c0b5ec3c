// The cost model for running a vector loop by cache lines.
#pragma once

#include "passes/cpu/row_traffic.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

struct LineChoice {
  bool prefetches = false;
  bool streams = false;
  bool shifts = false;

  bool overlaps_ends = true;  // If an iteration may run twice.
  bool aligns = false;      // The lines are those of the last store. Streams and shifts need this.
  bool is_crowded = false;  // With many rows at once.
};

// A *twin* of skewed tiles runs where they do not pay, mostly on domains that stay in the cache.
// The options are those of CacheLines.
LineChoice choose_lines(const ir::Region& region, const ir::Loop& loop, const RowTraffic& traffic,
                        bool is_twin, const Context& context);

}  // namespace stencilcc::passes
