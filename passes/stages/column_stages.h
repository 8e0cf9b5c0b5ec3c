// Turns the loops that run up and down each column into stages.
#pragma once

#include <optional>
#include <vector>

#include "passes/stages/grid.h"

namespace stencilcc::passes {

// Each has only its dimension along k. None if the loops are better left within one stage.
// Adds the declarations of work arrays to `grid.before`.
std::vector<PlainStage> column_stages(ir::Region& region, ir::Dependences& dependences, Grid& grid);

// Moves declarations out of `parts`, which make up the grid's body, to `grid.before`. Each point
// then has its own part of a work array. Changes nothing if it refuses.
ir::Verdict spread_over_grid(ir::Region& region, ir::Dependences& dependences, Grid& grid,
                             const std::vector<ir::SymbolId>& symbols,
                             std::vector<ir::Block>& parts);

}  // namespace stencilcc::passes
