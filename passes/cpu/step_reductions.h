// Frees a time step's sweeps of their minima, maxima and counts, so that they can run in any order.
//
//   double most = 0;                    double most = 0;
//   for (j ...)                         for (j ...) {
//     for (i ...)                         double most_part = -inf;
//       most = max(most, ...);    =>      for (i ...) most_part = max(most_part, ...);
//   history[t] = most;                    most_parts[slot, j] = most_part;
//                                       }
//                                       for (j ...) most = max(most, most_parts[slot, j]);
//                                       history[t] = most;
//
// The rows are combined in the source's order, so zeros keep their signs and NaNs their effect.
// All that touches `most` can wait until several steps are over, if no sweep needs it.
#pragma once

#include <optional>
#include <set>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

struct ExpandedStep {
  ir::Verdict verdict;
  ir::Block step;  // A clone.
  // The arrays of rows' results. Each has the size of one slot, and no declaration.
  std::set<ir::SymbolId> partials;
  std::optional<ir::Expr> most_slots;  // With more, each would be over half the size of a field.
  // The reduced scalars, and whatever is set from them.
  std::set<ir::SymbolId> deferred;
};

// Steps that are under way at once must differ in their `slot`.
ExpandedStep expand_reductions(ir::Region& region, ir::Dependences& dependences,
                               const ir::Block& step, const ir::Scope& scope, const ir::Expr& slot);

}  // namespace stencilcc::passes
