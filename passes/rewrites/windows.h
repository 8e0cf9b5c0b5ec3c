// Builds the loops that run sweeps a window of positions at a time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "passes/cpu/skew_plan.h"

namespace stencilcc::passes {

// Positions from `first` up to, but not including, `bound`. Both are wide.
struct Window {
  ir::Expr first;
  ir::Expr bound;
};

// Narrows a loop to the window, whose positions are the negatives of indices if it is `backward`.
void clip(ir::Loop& loop, const Window& window, bool backward, const ir::Polynomial& shift = 0);

// The window of a loop's own iterations, in the order in which it runs them.
Window window_of(const ir::Loop& loop);

// One of the plan's sweeps, held to a window on each axis.
ir::Stmt clipped(ir::Model& model, const SweepPlan& plan, ir::Stmt sweep, const ir::Scope& scope,
                 const std::vector<Window>& windows);

// The plan's step, less what is deferred, with each sweep as `hold` makes it for its lag.
// `first_lag` is that of the first sweep. Loops that are parallel are marked as such.
ir::Block lagged_step(ir::Region& region, ir::Dependences& dependences, const SweepPlan& plan,
                      const ir::Scope& scope, const ir::Expr& first_lag,
                      const std::function<ir::Stmt(ir::Stmt, const ir::Polynomial&)>& hold);

// New wide symbols, each as a polynomial. Settings that are alike are shared.
ir::Polynomial add_counter(ir::Region& region, const std::string& name);
ir::Polynomial add_setting(ir::Region& region, const std::string& name, const ir::Expr& value);
ir::Polynomial add_constant(ir::Region& region, ir::Block& block, const std::string& name,
                            const ir::Expr& value);

ir::Expr wide(const ir::Polynomial& value);
// A loop that stands for no line of the source.
ir::Stmt loop_over(const ir::Polynomial& counter, const Window& window, const ir::Polynomial& step,
                   ir::Block body);

}  // namespace stencilcc::passes
