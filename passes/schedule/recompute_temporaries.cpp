// Recomputes temporaries where that pays (rewrites/recompute.h): when the work that is added, less
// what line buffers will win back, costs less than the field's trips through memory.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/recompute.h"
#include "passes/schedule/row_reuse.h"
#include "passes/schedule/tile_reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The cost of a point of each innermost loop, with the line buffers or shared tiles that it would
// get.
std::int64_t tuned_cost(const Region& region, const Model& model, const Block& block) {
  std::int64_t total = 0;
  for (const Stmt& stmt : block) {
    if (const auto* rows = stmt.as<Loop>();
        rows && region.platform != Platform::GridTools && suits_line_buffers(model, *rows)) {
      total +=
          region.on_device()
              ? plan_tile_reuse(region, *rows, default_tile_rows, default_tile_saving).cost
              : plan_row_reuse(region, rows->counter, *only_inner_loop(*rows), default_least_saving)
                    .cost;
      continue;
    }
    for (const Expr* expr : expressions(stmt)) total += cost(*expr);
    for (const Block* inner : blocks(stmt)) total += tuned_cost(region, model, *inner);
  }
  return total;
}

void recompute_field(Region& region, Context& context, Dependences& dependences, SymbolId field) {
  const auto pays = [&](const Block& before, const Block& after, std::int64_t readers) {
    const std::int64_t added = tuned_cost(region, dependences.model(), after) -
                               tuned_cost(region, dependences.model(), before);
    // SkewedFusion can keep the rows of a 2-D field in the cache, but seldom a 3-D field's planes.
    const std::int64_t trip =
        context.option(region[field].axes.size() == 2 ? "cache_cost" : "memory_cost");
    if (added > trip * (1 + readers))
      return Verdict::no(fmt::format("that would add {} operations a point", added));
    if (cost(after) - cost(before) > context.option("max_growth"))
      return Verdict::no("the loop's body would grow too large");
    return Verdict();
  };
  const std::string& name = region[field].name;
  for (const auto& [location, verdict] : recompute(region, dependences, field, pays)) {
    if (verdict)
      context.applied(location, fmt::format("{} is computed where it is used", name));
    else
      context.refused(location,
                      fmt::format("{} is stored, not recomputed: {}", name, *verdict.refusal));
  }
}

void run_recompute_temporaries(Region& region, Context& context) {
  Dependences dependences(region);
  // The last first, so that every formula lands in the coordinates of its final reader.
  const std::vector<SymbolId> fields = temporary_fields(region);
  std::for_each(fields.rbegin(), fields.rend(),
                [&](SymbolId field) { recompute_field(region, context, dependences, field); });
  remove_unused(region, region.body);
}

const bool recompute_temporaries_added = add_pass(
    {"RecomputeTemporaries",
     "Fuses a temporary's nest into those that read it, by computing its elements there",
     Stage::Gtir,
     {{"memory_cost", 16, 0, 1000000, "Operations that one trip through memory is worth", {4, 48}},
      {"cache_cost",
       4,
       0,
       1000000,
       "The same for a 2-D field, which a ring of rows could hold",
       {0, 16}},
      {"max_growth", 400, 0, 100000, "The most operations that one temporary may add to the code"}},
     run_recompute_temporaries,
     false,
     any_platform()});

}  // namespace
}  // namespace stencilcc::passes
