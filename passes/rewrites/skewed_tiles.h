// The loops that take a plan's sweeps through the domain together, on all threads, in place.
//
//   for (round ...)
//     for (tile ...)  threads
//       for (front ...)
//         each sweep, on the rows and columns that lie its lag behind the front
//
// The shapes are those of a `stencil_tiling`, which share/include/stencil/skew.h walks through.
#pragma once

#include <vector>

#include "passes/rewrites/windows.h"

namespace stencilcc::passes {

// The axis as the run-time header takes it.
ir::Expr runtime_axis(const SweptAxis& axis);

class SkewedTiles {
 public:
  // `tiling` is the call that chooses the shapes on entry.
  SkewedTiles(ir::Region& region, const SweepPlan& plan, const std::string& name,
              const ir::Expr& tiling);

  [[nodiscard]] const ir::Expr& tiling() const { return tiling_; }
  // The plan's step, for one front. `first_lag` is that of its first sweep.
  [[nodiscard]] ir::Block step(ir::Dependences& dependences, const ir::Scope& scope,
                               const ir::Expr& first_lag) const;
  // The loops around what is done at each front. They get threads if `worthwhile` holds, or always.
  [[nodiscard]] ir::Stmt around(ir::Block at_front, std::optional<ir::Expr> worthwhile) const;

 private:
  [[nodiscard]] std::vector<Window> windows(const ir::Expr& tile, const ir::Polynomial& lag) const;
  [[nodiscard]] ir::Expr add_tile(const std::string& name) const;
  [[nodiscard]] ir::Polynomial add_ordered_counter(const std::string& name) const;

  ir::Region* region_;
  const SweepPlan* plan_;
  ir::Expr tiling_;
  ir::Expr at_front_;
};

}  // namespace stencilcc::passes
