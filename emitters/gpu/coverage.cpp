#include "emitters/gpu/coverage.h"

#include "ir/analysis/model.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

// The least number of threads, warps or blocks that share out the loop.
Expr workers_of(const Launch& launch, const Schedule& schedule) {
  constexpr int lanes = 32;
  const auto axis = static_cast<std::size_t>(schedule.axis);
  if (schedule.spread == GpuMapping::Lanes) return integer(lanes);
  if (axis >= launch.counts.size() && schedule.spread != GpuMapping::Threads) return integer(1);
  if (schedule.spread != GpuMapping::Threads) return launch.counts[axis];
  return integer(grid_unit(launch) == GpuMapping::Blocks ? launch.block.at(axis) : 1);
}

void find_covered(Model& model, const Block& block, const Scope& scope, const Launch* launch,
                  std::set<SymbolId>& found) {
  for (const Stmt& stmt : block) {
    const auto* loop = stmt.as<Loop>();
    if (launch && loop && loop->schedule.spread != GpuMapping::None) {
      const Expr trips = trip_count(header(*loop));
      const Expr workers = workers_of(*launch, loop->schedule);
      if (trips == workers || model.proves(scope, binary(Op::LessEqual, trips, workers)))
        found.insert(loop->counter);
    }
    const auto inner = blocks(stmt);
    for (std::size_t side = 0; side < inner.size(); ++side)
      find_covered(model, *inner[side], inside(scope, stmt, side),
                   stmt.as<Launch>() ? stmt.as<Launch>() : launch, found);
  }
}

}  // namespace

GpuMapping grid_unit(const Launch& launch) {
  GpuMapping unit = GpuMapping::Grid;
  visit(launch.body, [&](const Stmt& stmt) {
    const GpuMapping spread = stmt.as<Loop>() ? stmt.as<Loop>()->schedule.spread : GpuMapping::None;
    if (spread == GpuMapping::Blocks || (spread == GpuMapping::Warps && unit != GpuMapping::Blocks))
      unit = spread;
  });
  return unit;
}

std::set<SymbolId> covered_loops(const Region& region) {
  Model model(region);
  std::set<SymbolId> found;
  find_covered(model, region.body, nullptr, nullptr, found);
  return found;
}

}  // namespace stencilcc::emitters::gpu
