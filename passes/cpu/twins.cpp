#include "passes/cpu/twins.h"

#include <algorithm>

#include "ir/walk.h"
#include "passes/rewrites/loops.h"
#include "passes/schedule/reuse.h"

namespace stencilcc::passes {

using namespace ir;

namespace {

// A tile has no line buffers, and the threads take equal parts whatever the work in them.
bool runs_better_untiled(const Model& model, const Stmt& stmt) {
  if (const auto* branch = stmt.as<If>())
    return has_loop({&stmt, 1}) && !model.is_positional(branch->condition);
  const auto* loop = stmt.as<Loop>();
  if (!loop) return stmt.as<While>() != nullptr;
  return !model.is_stable(loop->first) || !model.is_stable(loop->bound) ||
         (suits_line_buffers(model, *loop) &&
          !plan_row_reuse(model.region(), loop->counter, *only_inner_loop(*loop)).reuses.empty());
}

}  // namespace

std::int64_t last_lag(const SweepPlan& plan) { return std::ranges::max(plan.lags).value_or(0); }

bool needs_twin(const Model& model, const SweepPlan& plan) {
  bool found = false;
  visit(plan.step, [&](const Stmt& stmt) { found = found || runs_better_untiled(model, stmt); });
  // A strip is at least twice as thick as the lag, so with more there are too few for many threads.
  return found || last_lag(plan) > 1 || plan.holds != boolean(true) ||
         model.region().distribution || !plan.work_arrays.empty() ||
         !plan.request.partials.empty() ||
         std::ranges::any_of(plan.axes, [](const SweptAxis& axis) { return axis.margin > 0; });
}

void decline_long_axes(Region& region, const SweepPlan& plan) {
  constexpr std::int64_t far = std::int64_t{1} << 29;
  const auto is_near = [&](const Expr& end) {
    return std::abs(constant_value(end).value_or(far)) < far;
  };
  for (const SweptAxis& axis : plan.axes)
    if (!is_near(axis.first) || !is_near(axis.bound))
      region.decline_if(call(Intrinsic::IsTooLong, bool_type(), {axis.first, axis.bound}));
}

}  // namespace stencilcc::passes
