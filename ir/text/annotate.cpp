#include "ir/text/annotate.h"

#include "ir/analysis/dependence.h"

namespace stencilcc::ir {

LoopAnnotator loop_orders(const Region& region) {
  if (region.stage == Stage::Definition) return {};
  return [parallel = parallel_counters(region)](const Loop& loop) -> std::string {
    if (parallel.contains(loop.counter)) return "parallel";
    return constant_value(loop.step).value_or(1) < 0 ? "backward" : "forward";
  };
}

}  // namespace stencilcc::ir
