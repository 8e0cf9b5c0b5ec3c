// Chooses what GridTools' GPU backend keeps in shared memory and in registers.
//
// An ij cache holds one level of a temporary that lives within a parallel sweep. A k cache holds a
// window of the column that a sequential sweep moves along. `fill` loads each level as the window
// reaches it, and `flush` stores each as it leaves, both whatever the stage does there.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ir/walk.h"
#include "passes/gridtools/computations.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class CacheChooser {
 public:
  CacheChooser(Region& region, Dependences& dependences, Context& context, Computation& computation)
      : region_(&region),
        dependences_(&dependences),
        context_(&context),
        computation_(&computation),
        stages_(stages_of(region, computation)),
        temporaries_(temporaries_of(computation)) {
    for (const StageView& stage : stages_)
      for (const FieldUse& use : stage.uses())
        uses_[region.owner(use.element->symbol)].emplace_back(&stage, use);
  }

  void run() {
    std::int64_t shared_bytes = context_->option("shared_kilobytes") * 1024;
    for (const SymbolId field : temporaries_) {
      const std::int64_t bytes = plane_bytes(field);
      if (bytes == 0 || bytes > shared_bytes) continue;
      shared_bytes -= bytes;
      add(*uses_[field][0].first, {field, CacheKind::Plane});
    }
    for (const StageView& stage : stages_)
      for (const auto& [field, uses] : uses_)
        if (const auto cache = window_for(stage, field)) add(stage, *cache);
  }

 private:
  void add(const StageView& stage, const Cache& cache) {
    computation_->body[stage.sweep].as<MultiStage>()->caches.push_back(cache);
    context_->applied(
        stage.stmt->location,
        fmt::format("{} is {}_cached{}{}", (*region_)[cache.field].name,
                    cache.kind == CacheKind::Plane ? "ij" : "k", cache.fill ? ", with fill" : "",
                    cache.flush ? ", with flush" : ""));
  }

  // Of its ij cache in a block of the backend's default size, or zero if it can have none.
  std::int64_t plane_bytes(SymbolId field) {
    constexpr Offset block = {64, 8, 1};
    const auto& uses = uses_[field];
    HaloExtent reach;
    for (const auto& [stage, use] : uses) {
      if (stage->sweep != uses[0].first->sweep || stage->execution != Execution::Parallel) return 0;
      reach.add(use.offset, stage->extent);
    }
    if (uses.empty() || reach.is_vertical()) return 0;
    std::int64_t bytes = (*region_)[field].type.bits / 8;
    for (const std::size_t dim : {dim_i, dim_j})
      bytes *= block[dim] + reach.plus[dim] - reach.minus[dim];
    return bytes;
  }

  std::optional<Cache> window_for(const StageView& stage, SymbolId field) {
    if (stage.execution == Execution::Parallel) return std::nullopt;
    HaloExtent window;
    bool stores = false;
    bool is_stored_before = false;
    bool is_used_after = false;
    for (const auto& [user, use] : uses_[field]) {
      is_stored_before = is_stored_before || (user < &stage && use.write);
      is_used_after = is_used_after || user > &stage;
      if (user != &stage) continue;
      window.add(use.offset);
      stores = stores || use.write;
    }
    const bool is_temporary = temporaries_.contains(field);
    if (!window.is_vertical() || window.is_horizontal() ||
        (!stores && !is_stored_before && is_temporary) ||
        (!is_temporary && !may_cache_external(stage, field, window, stores)))
      return std::nullopt;
    const Cache cache = {field, CacheKind::Levels,
                         (!is_temporary || is_stored_before) && needs_old_values(stage, field),
                         stores && (!is_temporary || is_used_after)};
    const Verdict alone = is_alone(field);
    // At a level that the stage skips, the cache would neither fill nor keep an earlier value.
    const bool meets_memory = cache.flush || cache.fill || is_stored_before;
    if (!alone || (meets_memory && !has_whole_column(stage))) return std::nullopt;
    region_->assumptions.add(alone.assumptions);
    return cache;
  }

  [[nodiscard]] bool is_stored(SymbolId field) const {
    return std::ranges::any_of(uses_.at(field), [](const auto& use) { return use.second.write; });
  }

  // Whether the field's memory is used under no other name. A solver is often given one array for
  // its result and its right-hand side, so this is not asked of a result that is not `restrict`.
  Verdict is_alone(SymbolId field) {
    Verdict verdict;
    for (const auto& [other, uses] : uses_) {
      if (other == field || (!is_stored(field) && !is_stored(other)) ||
          are_known_apart(*region_, field, other))
        continue;
      if (is_stored(field) && (*region_)[field].sharing != Sharing::Restrict)
        return Verdict::no("it may be computed in place");
      verdict &= dependences_->separate(field, other);
    }
    return verdict;
  }

  // Whether a level may be read, or flushed, before the stage has stored to it.
  [[nodiscard]] bool needs_old_values(const StageView& stage, SymbolId field) const {
    const std::int64_t ahead = stage.execution == Execution::Forward ? 1 : -1;
    return std::ranges::any_of(stage.intervals, [&](const Interval& interval) {
      bool is_set = false;
      for (const FieldUse& use : interval.uses) {
        if (region_->owner(use.element->symbol) != field) continue;
        const std::int64_t distance = use.offset[dim_k] * ahead;
        if (!use.write && (distance > 0 || (distance == 0 && !is_set))) return true;
        is_set = is_set || (use.write && use.is_certain);
      }
      return !is_set;
    });
  }

  // The cache touches every level of the user's field, so the source must too, and no other.
  [[nodiscard]] bool may_cache_external(const StageView& stage, SymbolId field,
                                        const HaloExtent& window, bool stores) const {
    const auto& uses = uses_.at(field);
    const auto is_plain = [&](const auto& entry) {
      const FieldUse& use = entry.second;
      return use.place && use.place == uses[0].second.place && use.offset[dim_i] == 0 &&
             use.offset[dim_j] == 0 && (!use.write || use.offset[dim_k] == 0);
    };
    const Range& column = computation_->domain[dim_k];
    const auto touches_each_level = [&](const Interval& interval) {
      bool found = false;
      for (const FieldUse& use : interval.uses) {
        if (region_->owner(use.element->symbol) != field) continue;
        const std::int64_t offset = use.offset[dim_k];
        if ((offset < 0 && constant_difference(interval.levels.first, column.first) == 0) ||
            (offset > 0 && constant_difference(interval.levels.last, column.last) == 0))
          return false;
        found = found || (offset == 0 && use.is_certain && use.write == stores);
      }
      return found;
    };
    return window.minus[dim_k] >= -1 && window.plus[dim_k] <= 1 && !stage.extent.is_horizontal() &&
           std::ranges::all_of(uses, is_plain) &&
           std::ranges::all_of(stage.intervals, touches_each_level);
  }

  // GridTools fills and flushes the whole window at the sweep's first and last level, which it
  // makes intervals of their own.
  bool has_whole_column(const StageView& stage) {
    const Range& column = computation_->domain[dim_k];
    if (!stage.covers(column)) return false;
    const auto [bottom, top] = end_levels(*computation_, stages_);
    return require_height(*region_, dependences_->model(), column,
                          std::max<std::int64_t>(bottom, 1) + std::max<std::int64_t>(top, 1));
  }

  Region* region_;
  Dependences* dependences_;
  Context* context_;
  Computation* computation_;
  std::vector<StageView> stages_;
  std::set<SymbolId> temporaries_;
  std::map<SymbolId, std::vector<std::pair<const StageView*, FieldUse>>> uses_;
};

void run_cache_fields(Region& region, Context& context) {
  Dependences dependences(region);
  for_each_computation(region.body, [&](Stmt& stmt, const Scope&) {
    for (Stmt& part : stmt.as<Computation>()->body)
      if (auto* sweep = part.as<MultiStage>()) sweep->caches.clear();
    CacheChooser(region, dependences, context, *stmt.as<Computation>()).run();
  });
}

const bool cache_fields_added = add_pass(
    {"CacheFields",
     "Chooses GridTools' ij and k caches, with their fills and flushes",
     Stage::Oir,
     {{"shared_kilobytes", 48, 0, 48, "The most shared memory that a block's ij caches take"}},
     run_cache_fields,
     true,
     {Platform::GridTools},
     false,
     {"FormStages"}});

}  // namespace
}  // namespace stencilcc::passes
