// The loops that take a plan's sweeps through the domain together, on all threads, in place.
//
//   for (seam = 0, 1)
//     for (j_strip ...)  threads
//       for (i_tile ...)
//         for (j_front ...)
//           each sweep, on the rows and columns that lie its lag behind the front and the tile
//
// A strip shrinks by the lag at both ends, so that it needs nothing from its neighbours. The second
// round fills in the seams between the strips, which grow as much.
#pragma once

#include <vector>

#include "passes/rewrites/windows.h"

namespace stencilcc::passes {

class SkewedTiles {
 public:
  // No lag exceeds `reach`. `width` is that of a tile, if the plan has a second axis.
  SkewedTiles(ir::Region& region, const SweepPlan& plan, ir::Polynomial reach,
              const std::optional<ir::Expr>& width);

  [[nodiscard]] std::vector<Window> windows(const ir::Polynomial& lag) const;
  // The loops around what is done at each front.
  [[nodiscard]] ir::Stmt around(ir::Block at_front) const;

  [[nodiscard]] const ir::Polynomial& strip_size() const { return strip_size_; }
  [[nodiscard]] const ir::Polynomial& front_size() const { return front_size_; }

 private:
  [[nodiscard]] ir::Expr past_end(const SweptAxis& axis) const;

  const SweepPlan* plan_;
  ir::Polynomial reach_, strip_size_, tile_size_, front_size_;
  ir::Polynomial seam_, strip_, low_, high_, taper_, tile_, front_;
  ir::Block limits_;
};

}  // namespace stencilcc::passes
