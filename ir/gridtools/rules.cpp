#include "ir/gridtools/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>

#include "ir/gridtools/stages.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

class Rules {
 public:
  Rules(const Region& region, const Computation& computation)
      : region_(&region),
        computation_(&computation),
        stages_(stages_of(region, computation)),
        temporaries_(temporaries_of(computation)) {}

  std::string first_broken() {
    for (const StageView& stage : stages_) {
      check_order(stage);
      check_stores(stage);
    }
    require(!has_adjacent_parallel_sweeps(*computation_), "no parallel sweep follows another");
    for (const SymbolId temporary : temporaries_) check_extents(temporary);
    for (std::size_t n = 0; n < computation_->body.size(); ++n)
      if (const auto* sweep = computation_->body[n].as<MultiStage>())
        for (const Cache& cache : sweep->caches) check_cache(cache, n);
    return broken_;
  }

 private:
  void require(bool condition, const std::string& rule) {
    if (!condition && broken_.empty()) broken_ = rule;
  }

  void require(bool condition, const char* rule, SymbolId field) {
    require(condition, fmt::format("{} ({})", rule, (*region_)[field].name));
  }

  [[nodiscard]] std::vector<FieldUse> uses_of(const StageView& stage, SymbolId field) const {
    std::vector<FieldUse> found = stage.uses();
    std::erase_if(found, [&](const FieldUse& use) {
      return region_->owner(use.element->symbol) != region_->owner(field);
    });
    return found;
  }

  // The CPU backends finish a stage over all levels before the next, and the GPU's does not.
  void check_order(const StageView& stage) {
    require(stage.execution == Execution::Parallel ||
                computation_->body[stage.sweep].as<MultiStage>()->body.size() == 1,
            "a sequential sweep has one stage");
    for (const Interval& interval : stage.intervals)
      require(
          constant_value(interval.loop->step) == (stage.execution == Execution::Backward ? -1 : 1),
          "a stage's levels run in the order of its sweep");
  }

  // Neighbouring blocks both compute the points of an extent, and do not wait for each other.
  void check_stores(const StageView& stage) {
    const std::set<SymbolId> own = declared({stage.stmt, 1});
    for (const SymbolId id : assigned({stage.stmt, 1})) {
      if (own.contains(region_->owner(id)) || temporaries_.contains(id)) continue;
      require((*region_)[id].is_field(), "a stage stores to no outer scalar", id);
      require(!stage.extent.is_horizontal(), "an extended stage stores only to temporaries", id);
      for (const StageView& other : stages_)
        require(!other.extent.is_horizontal() || uses_of(other, id).empty(),
                "an extended stage reads no field that the computation stores to", id);
    }
  }

  void check_extents(SymbolId temporary) {
    HaloExtent needed;  // By the later stages.
    bool is_stored_later = false;
    for (const StageView& stage : std::views::reverse(stages_)) {
      HaloExtent reach;
      bool stores = false;
      const std::vector<FieldUse> uses = uses_of(stage, temporary);
      for (const FieldUse& use : uses) {
        require(use.place && (!use.write || use.offset == Offset{}),
                "a temporary is stored at the point, and read at offsets from it", temporary);
        reach.add(use.offset);
        stores = stores || use.write;
      }
      is_stored_later = is_stored_later || stores;
      require(!is_stored_later || !reach.is_horizontal(),
              "no store to a temporary follows a read of a neighbour", temporary);
      HaloExtent whole = stage.extent;
      whole.add({}, needed.horizontal());
      require(!stores || whole == stage.extent, "a temporary is computed wherever it is read",
              temporary);
      for (const FieldUse& use : uses) needed.add(use.offset, stage.extent);
    }
  }

  // Only a GPU keeps caches, so a CPU would never show these faults.
  void check_cache(const Cache& cache, std::size_t sweep) {
    const bool is_temporary = temporaries_.contains(cache.field);
    HaloExtent reach;
    bool stores = false;
    bool is_used_before = false;
    bool is_used_after = false;
    for (const StageView& stage : stages_) {
      for (const FieldUse& use : uses_of(stage, cache.field)) {
        is_used_before = is_used_before || stage.sweep < sweep;
        is_used_after = is_used_after || stage.sweep > sweep;
        if (stage.sweep != sweep) continue;
        require(use.place.has_value(), "a cached field is used at offsets", cache.field);
        reach.add(use.offset);
        stores = stores || use.write;
      }
    }
    const bool is_parallel =
        computation_->body[sweep].as<MultiStage>()->execution == Execution::Parallel;
    if (cache.kind == CacheKind::Plane) {
      require(is_temporary && !reach.is_vertical() && !is_used_before && !is_used_after &&
                  !cache.fill && !cache.flush,
              "an ij cache is for a temporary of one level and one sweep", cache.field);
      return;
    }
    require(!is_parallel && !reach.is_horizontal(),
            "a k cache is for one column of a sequential sweep", cache.field);
    require(cache.fill || stores, "a k cache that is only read is filled", cache.field);
    require(cache.flush == (stores && (!is_temporary || is_used_after)),
            "a k cache is flushed if, and only if, what it stores is needed later", cache.field);
    if (cache.fill || (is_temporary && !is_used_before)) return;
    require(sets_every_level(*std::ranges::find(stages_, sweep, &StageView::sweep), cache.field),
            "a k cache over older values is filled, unless each level is first stored",
            cache.field);
  }

  [[nodiscard]] bool sets_every_level(const StageView& stage, SymbolId field) const {
    const auto sets_level = [&](const Interval& interval) {
      for (const FieldUse& use : interval.uses) {
        const std::int64_t level = use.offset[dim_k];
        const bool is_behind = stage.execution == Execution::Forward ? level < 0 : level > 0;
        if (region_->owner(use.element->symbol) == region_->owner(field) && !is_behind &&
            (!use.write || use.is_certain))
          return use.write;
      }
      return false;
    };
    return stage.covers(computation_->domain[dim_k]) &&
           std::ranges::all_of(stage.intervals, sets_level);
  }

  const Region* region_;
  const Computation* computation_;
  std::vector<StageView> stages_;
  std::set<SymbolId> temporaries_;
  std::string broken_;
};

}  // namespace

bool has_adjacent_parallel_sweeps(const Computation& computation) {
  const auto is_parallel = [](const Stmt& stmt) {
    return stmt.as<MultiStage>() && stmt.as<MultiStage>()->execution == Execution::Parallel;
  };
  return std::ranges::search_n(computation.body, 2, true, {}, is_parallel).size() == 2;
}

std::string broken_rule(const Region& region, const Computation& computation) {
  return Rules(region, computation).first_broken();
}

}  // namespace stencilcc::ir
