// Turns the loops that run up and down each column into stages.
#pragma once

#include <optional>
#include <vector>

#include "passes/gridtools/grid.h"

namespace stencilcc::passes {

// Each has only its dimension along k. None if the loops are better left within one stage.
// Adds the declarations of work arrays to `grid.before`.
std::vector<PlainStage> column_stages(ir::Region& region, ir::Dependences& dependences, Grid& grid);

}  // namespace stencilcc::passes
