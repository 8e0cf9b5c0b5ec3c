// Recomputes temporaries where that pays (rewrites/recompute.h): when the work that is added, less
// what line buffers will win back, costs less than the field's trips through memory.

#include <fmt/format.h>

#include <algorithm>

#include <limits>
#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/recompute.h"
#include "passes/rewrites/rename_values.h"
#include "passes/schedule/reuse.h"
#include "passes/schedule/tile_reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The cost of a point of each innermost loop on a device, with the shared tiles that it would get.
std::int64_t device_cost(const Model& model, const Block& block) {
  std::int64_t total = 0;
  for (const Stmt& stmt : block) {
    if (const auto* rows = stmt.as<Loop>(); rows && suits_line_buffers(model, *rows)) {
      total += plan_tile_reuse(model.region(), *rows, default_tile_rows, default_tile_saving).cost;
      continue;
    }
    for (const Expr* expr : expressions(stmt)) total += cost(*expr);
    for (const Block* inner : blocks(stmt)) total += device_cost(model, *inner);
  }
  return total;
}

std::int64_t tuned_cost(const Model& model, const Block& block, const LeastSavings& least) {
  if (model.region().platform == Platform::Host) return cost_with_reuse(model, block, least);
  return model.region().on_device() ? device_cost(model, block) : cost(block);
}

// SkewedFusion can keep the rows of a 2-D field in the cache, but seldom a 3-D field's planes.
enum class Rings : std::uint8_t { HoldPlanar, None };

// One way through all the temporaries, on a copy of the region. It counts on the buffers that make
// those savings, if any are given.
class Trial {
 public:
  Trial(const Region& source, const Context& context, std::optional<LeastSavings> savings,
        Rings rings = Rings::HoldPlanar)
      : region(source), context_(&context), savings_(savings), rings_(rings) {
    RenamedValues renamed(region);
    run();
    if (renamed.is_empty() || renamed.give_back()) return;
    region = source;
    outcomes.clear();
    run();
  }

  Region region;
  std::vector<std::pair<std::string, Outcome>> outcomes;

 private:
  void run() {
    Dependences dependences(region);
    // The last first, so that every formula lands in the coordinates of its final reader.
    const std::vector<SymbolId> fields = temporary_fields(region);
    for (std::size_t n = fields.size(); n-- > 0;) {
      const SymbolId field = fields[n];
      const auto is_worthwhile = [&](const Block& before, const Block& after,
                                     std::int64_t readers) {
        return pays(dependences.model(), field, before, after, readers);
      };
      for (Outcome& outcome : recompute(region, dependences, field, is_worthwhile))
        outcomes.emplace_back(region[field].name, std::move(outcome));
    }
    remove_unused(region, region.body);
  }

  [[nodiscard]] Verdict pays(const Model& model, SymbolId field, const Block& before,
                             const Block& after, std::int64_t readers) const {
    const std::int64_t growth = cost(after) - cost(before);
    const std::int64_t added =
        savings_ ? tuned_cost(model, after, *savings_) - tuned_cost(model, before, *savings_)
                 : growth;
    const bool has_ring = rings_ == Rings::HoldPlanar && region[field].axes.size() == 2;
    const std::int64_t trip = context_->option(has_ring ? "cache_cost" : "memory_cost");
    if (added > trip * (1 + readers))
      return Verdict::no(fmt::format("that would add {} operations a point", added));
    if (growth > context_->option("max_growth"))
      return Verdict::no("the loop's body would grow too large");
    return {};
  }

  const Context* context_;
  std::optional<LeastSavings> savings_;
  Rings rings_;
};

// Whether the test holds for some loop on the host, given the temporaries that are still stored.
template <class Test>
bool holds_for_a_loop(const Region& region, const Test& test) {
  if (region.platform != Platform::Host) return false;
  const Model model(region);
  const std::vector<SymbolId> stored = temporary_fields(region);
  bool found = false;
  visit(region.body,
        [&](const Stmt& stmt) { found = found || (stmt.as<Loop>() && test(model, stmt, stored)); });
  return found;
}

// A nest that reads a stored 2-D temporary advances row by row with the one that fills it, and then
// gets no line buffers. A ring of rows does as well.
bool loses_its_buffers(const Model& model, const Stmt& nest, const std::vector<SymbolId>& stored) {
  const Loop& rows = *nest.as<Loop>();
  const auto is_read = [&](SymbolId field) {
    return model.region()[field].axes.size() == 2 && uses(nest).read.contains(field);
  };
  return suits_line_buffers(model, rows) && std::ranges::any_of(stored, is_read) &&
         !plan_row_reuse(model.region(), rows.counter, *only_inner_loop(rows)).reuses.empty();
}

// A nest with plane buffers advances with no other, so the temporaries that it uses stay whole.
bool blocks_its_rings(const Model& model, const Stmt& nest, const std::vector<SymbolId>& stored) {
  const auto is_used = [&](SymbolId field) {
    return model.region()[field].axes.size() > 2 && touches(nest, field);
  };
  return std::ranges::any_of(stored, is_used) && keeps_planes(model, *nest.as<Loop>());
}

bool has_rings(const Region& region) {
  return std::ranges::any_of(temporary_fields(region),
                             [&](SymbolId field) { return region[field].axes.size() == 2; });
}

// One stored 2-D temporary takes the line buffers from all nests around it, so it may pay to be rid
// of them all though no single one does.
std::optional<Trial> without_rings(const Region& source, const Context& context,
                                   const Region& with_rings) {
  if (source.platform != Platform::Host || !has_rings(with_rings)) return std::nullopt;
  Trial trial(source, context, LeastSavings(), Rings::None);
  if (has_rings(trial.region) ||
      cost_with_reuse(Model(trial.region), trial.region.body) > cost(with_rings.body))
    return std::nullopt;
  return trial;
}

void run_recompute_temporaries(Region& region, Context& context) {
  Trial trial(region, context, LeastSavings());
  if (holds_for_a_loop(trial.region, blocks_its_rings))
    trial = Trial(region, context, LeastSavings{.planes = std::numeric_limits<int>::max()});
  if (holds_for_a_loop(trial.region, loses_its_buffers))
    trial = Trial(region, context, std::nullopt);
  if (auto other = without_rings(region, context, trial.region)) trial = std::move(*other);
  region = std::move(trial.region);
  for (const auto& [name, outcome] : trial.outcomes) {
    if (outcome.verdict)
      context.applied(outcome.location, fmt::format("{} is computed where it is used", name));
    else
      context.refused(outcome.location, fmt::format("{} is stored, not recomputed: {}", name,
                                                    *outcome.verdict.refusal));
  }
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
