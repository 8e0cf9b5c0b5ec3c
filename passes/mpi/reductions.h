// Turns a scalar's updates into contributions, which the ranks then combine.
//
//   for (j ...)                    for (j ...) {
//     for (i ...)                    var least_part = inf
//       least = min(least, x)  =>    for (i ...) least_part = min(least_part, x)
//                                    contribute(least_part, at j and this rank's first i)
//                                  }
//                                  combine(least_all); least = min(least, least_all)
//
// A floating sum is exact until it is rounded once, so each of its terms is a contribution. So is
// each on a GPU, whose threads have a point each, unless a NaN can make the scalar forget its past.
#pragma once

#include <vector>

#include "ir/analysis/reductions.h"

namespace stencilcc::passes::mpi {

class RankReduction {
 public:
  RankReduction(const ir::Region& region, ir::SymbolId scalar, const ir::Reduction& reduction,
                int slot);

  [[nodiscard]] bool takes_runs() const { return takes_runs_; }
  // Has the statements, whose iterations are neighbours in the source's order, contribute as one.
  void contribute(ir::Region& region, ir::Block& stmts) const;
  [[nodiscard]] ir::Block combine(ir::Region& region, ir::Location location) const;

  std::vector<ir::Expr> place;  // Of the current statement, in the source's order.
  bool is_in_run = false;

 private:
  ir::SymbolId scalar_;
  ir::Reduction reduction_;
  ir::ReduceOp fold_;
  int slot_;
  bool takes_runs_;
};

}  // namespace stencilcc::passes::mpi
