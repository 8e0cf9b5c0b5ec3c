// Writes out a short loop over a stencil's offsets, so that the passes after it see the stencil.
//
//   for (r = 1; r <= 2; ++r)                      lap += w[1] * (u[i - 1] + u[i + 1]);
//     lap += w[r] * (u[i - r] + u[i + r]);   =>   lap += w[2] * (u[i - 2] + u[i + 2]);
//
// Legal unless a compiler could then work out a call to the maths library (ir/libm_barrier.h). A
// loop over components, whose counter is a subscript of its own, is left as it is.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/access.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/fission.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool moves_over_neighbours(const Region& region, const Loop& loop, const Scope& scope) {
  const std::vector<Header> outer = loops(scope);
  const auto is_offset = [&](const Expr& index) {
    // The counters of the loops that the user's team shares out stand outside the region.
    const Polynomial rest = Polynomial(index) - Polynomial(region.read(loop.counter));
    if (region.in_team && mentions(index, loop.counter) && rest.as_symbol()) return true;
    return mentions(index, loop.counter) && std::ranges::any_of(outer, [&](const Header& other) {
             const auto slope = Polynomial(index).coefficient(other.counter);
             return slope == 1 || slope == 2;  // The finer of two grids takes double steps.
           });
  };
  return std::ranges::any_of(accesses(region, loop.body, scope), [&](const Access& access) {
    return !access.write && std::ranges::any_of(access.index, is_offset);
  });
}

void run_unroll_offsets(Region& region, Context& context) {
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      const auto trips = loop ? constant_trips(*loop) : std::nullopt;
      if (!trips || *trips > context.option("most_trips") || has_loop(loop->body) ||
          *trips * statement_count(loop->body) > context.option("most_statements") ||
          !moves_over_neighbours(region, *loop, scope))
        continue;
      context.applied(block[n].location,
                      fmt::format("the {} loop is written out", region[loop->counter].name));
      replace(block, n, unrolled(region, block[n]));
    }
  });
}

const bool unroll_offsets_added =
    add_pass({"UnrollOffsets",
              "Writes out short loops over a stencil's offsets",
              Stage::Gtir,
              {{"most_trips", 17, 1, 1000, "The most iterations to write out"},
               {"most_statements", 100, 1, 100000, "The most statements that one loop may become"}},
              run_unroll_offsets,
              false,
              any_platform()});

}  // namespace
}  // namespace stencilcc::passes
