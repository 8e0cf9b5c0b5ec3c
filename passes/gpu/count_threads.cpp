// Works out how large each launch is. Any size gives the right result, so this may be an estimate.
// A loop whose length is proved to be within it is printed as one iteration for each thread.

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gpu/launches.h"
#include "passes/gpu/steps.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/threads.h"

namespace stencilcc::passes {
using namespace ir;

void count_threads(Region& region) {
  Model model(region);
  for_each_launch(region.body, nullptr, [&](Launch& launch, const Scope& scope) {
    const std::set<SymbolId> own = declared(launch.body);
    const auto is_unknown = [&](const Expr& node) {
      if (node->op == Op::Divide || node->op == Op::Remainder)  // It could trap.
        return constant_value(node->operands[1]).value_or(0) <= 0;
      return node->op == Op::Read && (own.contains(node->symbol) || !node->operands.empty() ||
                                      region[node->symbol].storage == Storage::Device);
    };
    const std::vector<PlacedLoop> loops = spread_loops(launch.body, scope);
    for (const PlacedLoop& level : loops) {
      const Schedule& schedule = level.loop().schedule;
      if (schedule.spread == GpuMapping::Threads || schedule.spread == GpuMapping::Lanes) continue;
      // Enough to fill a GPU with the outermost loop, and a warp with another.
      const Expr guess = integer(&level == loops.data() ? 1 << 16 : warp_threads);
      Expr trips = trip_count(header(level.loop()));
      if (any(trips, is_unknown)) trips = trip_count(from_least_remainder(header(level.loop())));
      launch.counts.resize(std::max<std::size_t>(launch.counts.size(), schedule.axis + 1));
      launch.counts[schedule.axis] =
          any(trips, is_unknown) ? upper_bound(model, level.scope, trips).value_or(guess) : trips;
      if (const int most = region[level.loop().counter].wish.most_blocks; most > 0)
        launch.counts[schedule.axis] = binary(Op::Min, launch.counts[schedule.axis], integer(most));
    }
  });
}

}  // namespace stencilcc::passes
