// Whether skewed tiles need a *twin*: the loops as they were, for the calls on which tiles do not
// pay.
//
// Mostly they do not, as the run-time header can shape the tiles to do what the plain loops would.
#pragma once

#include "ir/analysis/model.h"
#include "passes/cpu/skew_plan.h"

namespace stencilcc::passes {

// The lag of the step's last sweep.
std::int64_t last_lag(const SweepPlan& plan);

// True if the plan may not hold, or if later passes would make more of the plain loops than of
// tiles.
bool needs_twin(const ir::Model& model, const SweepPlan& plan);

// For tiles without a twin. The original code runs where their bounds could overflow.
void decline_long_axes(ir::Region& region, const SweepPlan& plan);

}  // namespace stencilcc::passes
