// Turns a nest's outermost parallel loops into a box of points.
#pragma once

#include <vector>

#include "passes/gridtools/computations.h"

namespace stencilcc::passes {

struct Grid {
  ir::Verdict verdict;                // Why there is none, if there is none.
  ir::Block before;                   // Definitions that its ranges read.
  std::vector<Dimension> dimensions;  // Outermost first; at most three.
  ir::Block body;                     // What is done at each point.
  ir::Scope scope;                    // Of the body.
};

Grid grid_of(ir::Region& region, ir::Dependences& dependences, ir::Stmt nest,
             const ir::Scope& scope);

// Whether GridTools' position, which is an int, can stand for the counter over this range.
bool is_position(const ir::Region& region, ir::SymbolId counter, const ir::Range& range);

// Moves declarations out of `parts`, which make up the grid's body, to `grid.before`. Each point
// then has its own part of a work array. Changes nothing if it refuses.
ir::Verdict spread_over_grid(ir::Region& region, ir::Dependences& dependences, Grid& grid,
                             const std::vector<ir::SymbolId>& symbols,
                             std::vector<ir::Block>& parts);

}  // namespace stencilcc::passes
