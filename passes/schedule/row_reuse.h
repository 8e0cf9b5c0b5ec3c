// The cost model between recomputing a value and keeping it in a line buffer.
#pragma once

#include <cstdint>
#include <vector>

#include "passes/schedule/samples.h"

namespace stencilcc::passes {

// One formula whose leading row is computed, and whose earlier rows are read back.
struct Reuse {
  Sample lead;
  std::vector<Sample> behind;    // Straight behind the lead, one for each row, the nearest first.
  std::vector<Sample> buffered;  // Those that are read back.
};

struct ReusePlan {
  std::vector<Reuse> reuses;
  std::int64_t cost = 0;  // Of the body, once the plan is carried out.
};

// `inner` is all of the body of the loop with the counter `rows`. A formula is buffered if that
// takes at least `least_saving` off the cost.
ReusePlan plan_row_reuse(const ir::Region& region, ir::SymbolId rows, const ir::Loop& inner,
                         std::int64_t least_saving);

inline constexpr std::int64_t default_least_saving = 4;

}  // namespace stencilcc::passes
