// Tidies up after other steps, by a list of passes and transformations that always pay.

#include "passes/pipeline/run.h"

namespace stencilcc::passes {
namespace {

void run_simplify(ir::Region& region, Context& context) {
  static const Steps steps = parse_pipeline(R"(
version: 1
oir:
  - repeat: [FoldConstants, PruneDeadStores, StateFusion, RedundantArray, ShareValues]
)",
                                            "Simplify")
                                 .oir;
  std::vector<Remark> unread;
  if (run_steps_within(steps, region, all_lines, unread))
    context.applied(region.location, "the kernel is simplified");
}

const bool simplify_added =
    add_pass({"Simplify",
              "Repeats FoldConstants, PruneDeadStores, StateFusion, RedundantArray and ShareValues",
              ir::Stage::Gtir,
              {},
              run_simplify,
              false,
              any_platform()});

}  // namespace
}  // namespace stencilcc::passes
