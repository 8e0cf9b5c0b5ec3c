#include "passes/gpu/launches.h"

#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;

void for_each_launch(Block& block, const Scope& scope,
                     const std::function<void(Launch&, const Scope&)>& action) {
  outermost_first(block, scope, [&](Block& stmts, const Scope& where) {
    for (Stmt& stmt : stmts)
      if (auto* launch = stmt.as<Launch>()) action(*launch, where);
  });
}

std::vector<PlacedLoop> spread_loops(Block& block, const Scope& scope) {
  std::vector<PlacedLoop> found;
  outermost_first(block, scope, [&](Block& stmts, const Scope& where) {
    for (Stmt& stmt : stmts)
      if (stmt.as<Loop>() && stmt.as<Loop>()->schedule.spread != GpuMapping::None)
        found.push_back({&stmt, where});
  });
  return found;
}

bool is_along_memory(const Region& region, const Loop& loop, const Scope& scope) {
  int votes = 0;
  for (const Access& access : accesses(region, loop.body, inside(scope, header(loop)))) {
    const auto axis = last_axis_with(access, loop.counter);
    if (!axis) continue;
    // A short last axis, such as a vector's components, leaves its neighbours close together.
    constexpr std::int64_t near = 8;
    const auto stride = constant_value(*region[access.symbol].axes[*axis].stride);
    votes += *axis + 1 == access.index.size() || stride.value_or(near + 1) <= near ? 1 : -1;
  }
  return votes > 0;
}

}  // namespace stencilcc::passes
