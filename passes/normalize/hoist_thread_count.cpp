// Sets the number of threads once, on entry, where the work space is sized by it.
//
//   for (t ...) {                          threads steps > 0 ? n : 0
//     omp_set_num_threads(n);      =>      for (t ...)
//     for (i ...) ...                        for (i ...) ...
//   }
//
// The number of threads changes no result. If it cannot be told on entry which count the source is
// left with, the original code runs.
#include "ir/analysis/model.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {

using namespace ir;

void hoist_thread_count(Region& region) {
  Model model(region);
  std::optional<Expr> count;
  Expr is_reached = boolean(false);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    std::erase_if(block, [&](const Stmt& stmt) {
      const auto* call = stmt.as<Call>();
      if (!call || call->call->intrinsic != Intrinsic::SetThreads) return false;
      const Expr own = call->call->operands[0];
      const auto when = model.is_exact(scope) ? model.entry_condition(scope) : std::nullopt;
      if (when && model.is_stable(own) && count.value_or(own) == own) {
        count = own;
        if (is_reached != *when) is_reached = either(is_reached, *when);
      } else {
        region.declined = boolean(true);
      }
      return true;
    });
  });
  if (count)
    region.threads = is_reached == boolean(true) ? *count : select(is_reached, *count, integer(0));
}

}  // namespace stencilcc::passes
