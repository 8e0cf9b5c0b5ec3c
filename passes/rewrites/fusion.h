// Makes one loop of two neighbours.
//
//   for (i = 0; i < n; ++i) t[i] = a[i];          for (i = 0; i < n; ++i) {
//   for (i = 1; i < n; ++i) b[i] = t[i];    =>      t[i] = a[i];
//                                                   if (i >= 1) b[i] = t[i];
//                                                 }
//
// Legal when no iteration of the second conflicts with a later one of the first.
#pragma once

#include <optional>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// Two loops of a block with only simple statements between them, which would move in front.
struct Neighbours {
  ir::Stmt first;
  ir::Stmt second;
  std::size_t between = 0;
};

// The place of the first statement after block[n] that is not a simple one.
std::size_t next_compound(const ir::Block& block, std::size_t n);
std::optional<Neighbours> neighbours_at(const ir::Model& model, const ir::Block& block,
                                        std::size_t n);

// Whether they have one step, and their ends differ by constants of at most that size.
bool have_like_bounds(const ir::Region& region, const ir::Loop& a, const ir::Loop& b,
                      std::int64_t max_overhang);
ir::Verdict may_fuse(ir::Dependences& dependences, const ir::Block& block, std::size_t n,
                     const Neighbours& pair, const ir::Scope& scope, bool must_stay_parallel);
// The result stands at n + between. Returns the place in its body where the second's part starts.
std::size_t fuse(ir::Region& region, ir::Block& block, std::size_t n, const Neighbours& pair);

}  // namespace stencilcc::passes
