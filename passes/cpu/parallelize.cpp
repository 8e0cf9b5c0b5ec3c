// Shares the outermost parallel loop of each nest among threads, if there is work enough.
//
//   for (k ...)               for (k ...)  threads, collapse 2, if nk * nj * ni is large
//     for (j ...)       =>      for (j ...)
//       for (i ...)               for (i ...)
//
// Legal when the loop is parallel. The parallel loops directly inside it are collapsed into it, all
// but the innermost, so that a short outer axis still leaves work for many threads.

#include <fmt/format.h>

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/threads.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_for_vectors_only(const Loop& loop) {
  return loop.promised && loop.directive == Directive::Simd;
}

int collapse_depth(Region& region, Dependences& dependences, const Stmt& nest, Scope scope) {
  int depth = 0;
  const Loop* loop = nest.as<Loop>();
  while (true) {
    ++depth;
    scope = inside(scope, header(*loop));
    const bool is_in_lanes = loop->schedule.in_lanes;
    loop = only_inner_loop(*loop);
    if (!loop || is_in_lanes || !has_loop(loop->body) ||
        !is_known_before(dependences.model(), runs_at_all(header(*loop)), nest))
      break;
    const Verdict verdict = dependences.is_parallel(*loop, scope);
    if (!verdict || is_for_vectors_only(*loop)) break;
    region.assumptions.add(verdict.assumptions);
  }
  return depth;
}

void run_parallelize(Region& region, Context& context) {
  if (region.in_team) {
    context.refused(region.location, "no threads are started: a team is already running here");
    return;
  }
  Dependences dependences(region);
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>&) {
    Loop& loop = *stmt.as<Loop>();
    if (loop.schedule.threads) return true;
    const bool is_last_chance = loop.schedule.in_lanes;
    if (has_threads(loop.body) || (is_short(loop) && !only_inner_loop(loop))) return false;
    const Verdict verdict = dependences.is_parallel(loop, scope);
    if (!verdict || is_for_vectors_only(loop)) return is_last_chance;
    const int depth = collapse_depth(region, dependences, stmt, scope);
    if (is_short(loop) && depth == 1) return false;
    region.assumptions.add(verdict.assumptions);
    context.applied(stmt.location,
                    fmt::format("the {} loop{} is shared among threads", region[loop.counter].name,
                                depth > 1 ? fmt::format(", with the next {},", depth - 1) : ""));
    share_among_threads(region, dependences.model(), stmt, scope, depth);
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

const bool parallelize_added =
    add_pass({"Parallelize",
              "Shares each nest's outermost parallel loops among threads",
              Stage::Oir,
              {},
              run_parallelize,
              true,
              {Platform::Host},
              true});

}  // namespace
}  // namespace stencilcc::passes
