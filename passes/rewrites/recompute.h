// Computes a temporary field's elements where they are read, in place of storing them.
//
//   for (i ...) t[i] = a[i] * a[i];            for (i ...) {
//   for (i ...) b[i] = t[i] - t[i - 1];   =>     const double t = a[i] * a[i];
//                                                const double t_im1 = a[i - 1] * a[i - 1];
//                                                b[i] = t - t_im1;
//                                              }
//
// Legal when one nest stores every element that is read, each by one formula, and no store reaches
// that formula's inputs before the reads. Nests that then update each element, as
// `t[i] += ...` does, are taken in the same way, the last first. For a sweep, the formula may
// also have pieces, as where the first and last levels are set apart.
#pragma once

#include <functional>
#include <vector>

#include "ir/analysis/lifetimes.h"

namespace stencilcc::passes {

// Is given the statements as they are and as they would be, and how many of them read the field.
using RecomputeLimit = std::function<ir::Verdict(const ir::Block& before, const ir::Block& after,
                                                 std::int64_t readers)>;

// What came of one lifetime of a field.
struct Outcome {
  ir::Location location;
  ir::Verdict verdict;
};

// Takes each lifetime in which a loop stores and that `is_wanted`, and adds what it assumes.
std::vector<Outcome> recompute(ir::Region& region, ir::Dependences& dependences, ir::SymbolId field,
                               const RecomputeLimit& is_worthwhile,
                               const std::function<bool(const ir::Lifetime&)>& is_wanted = {});

}  // namespace stencilcc::passes
