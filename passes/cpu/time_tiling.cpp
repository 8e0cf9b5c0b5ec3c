// Runs several steps of a time loop on each part of the domain while that part is in the cache.
//
//   for (t ...)                    for (t_block ...)
//     for (j ...)                    for each front of each tile (rewrites/skewed_tiles.h)
//       for (i ...)         =>         for (t in block)
//         b[j, i] = ...                  each sweep, a little further behind the front
//     for (j ...) ...
//
// Legal when the step has a plan (cpu/skew_plan.h) whose sweeps are parallel. Swaps and updates of
// scalars are replayed on copies for each front, and then made once, as is what depends on a
// reduction (cpu/step_reductions.h). Where the domain fits the cache anyway, a tile has one step,
// or else the loop as it was runs (cpu/twins.h).

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/cpu/step_reductions.h"
#include "passes/cpu/twins.h"
#include "passes/pipeline/pass.h"
#include "passes/pipeline/transformation.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/skewed_tiles.h"
#include "passes/schedule/reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t light = 5;  // Operations for each byte of a point.

class TimeTiler {
 public:
  TimeTiler(Region& region, Dependences& dependences, const Stmt& time, const Scope& outer)
      : region_(&region),
        dependences_(&dependences),
        time_(&time),
        scope_(inside(outer, time)),
        name_(region[time.as<Loop>()->counter].name),
        block_(add_counter(region, name_ + "_block")) {
    const Loop& loop = *time.as<Loop>();
    done_ = Polynomial(region.read(loop.counter)) * *constant_value(loop.step) - block_;
    const ExpandedStep expanded =
        expand_reductions(region, dependences, loop.body, scope_, wide(done_));
    if (expanded.verdict)
      plan_ = plan_sweeps(region, dependences, expanded.step, scope_,
                          {2, Within::Independent, true, expanded.partials, expanded.deferred});
    plan_.verdict &= expanded.verdict;
    most_steps_ = expanded.most_slots;
  }

  [[nodiscard]] const SweepPlan& plan() const { return plan_; }

  // Puts the tiles in the place of the time loop.
  void build(Stmt& time, const Expr& steps, std::int64_t wished_steps, std::int64_t wished_width) {
    const bool is_busy = cost(plan_.step) > light * plan_.point_bytes;
    const bool has_columns = plan_.axes.size() > 1;
    const bool has_twin = is_busy || !has_columns || needs_twin(dependences_->model(), plan_);
    const Expr work = wide(Polynomial(plan_.points) * std::max<std::int64_t>(cost(plan_.step), 1));
    const SkewedTiles tiles(
        *region_, plan_, name_,
        call(Intrinsic::TilesInTime, tiling_type(),
             {runtime_axis(plan_.axes[0]),
              runtime_axis(has_columns ? plan_.axes[1] : SweptAxis{.bound = integer(1)}),
              most_steps_ ? binary(Op::Min, steps, *most_steps_) : steps, integer(plan_.slope),
              integer(last_lag(plan_)), plan_.bytes, work, integer(is_busy ? 1 : 0),
              integer(wished_steps), integer(has_columns ? wished_width : 0)}));
    block_size_ = add_setting(*region_, name_ + "_block_size",
                              call(Intrinsic::Steps, wide_type(), {tiles.tiling()}));
    const Expr is_tiled = binary(Op::Greater, wide(block_size_), integer(1));

    const Expr has_parts =
        binary(Op::Greater, call(Intrinsic::Parts, wide_type(), {tiles.tiling()}), integer(1));
    Block body = {
        tiles.around(steps_at_front(tiles), has_twin ? std::nullopt : std::optional(has_parts))};
    std::ranges::move(rest_of_steps(), std::back_inserter(body));
    Stmt blocks = loop_over(block_, window_of(*time_->as<Loop>()), block_size_, std::move(body));
    blocks.location = time_->location;
    add_note(*blocks.as<Loop>(), "several steps at once, in skewed tiles");
    if (!has_twin) {
      decline_long_axes(*region_, plan_);
      blocks.comment = time.comment;
      time = std::move(blocks);
      return;
    }
    Block tiled = plan_.work_arrays;
    for (const SymbolId id : plan_.request.partials) {
      Symbol& partials = (*region_)[id];
      partials.axes[0].extent = wide(block_size_);
      partials.size =
          select(is_tiled, binary(Op::Multiply, wide(block_size_), *partials.size), wide(0));
      tiled.push_back({Declare{id, std::nullopt}});
    }
    tiled.push_back(std::move(blocks));
    offer(time, {both(is_tiled, plan_.holds), std::move(tiled), {}});
  }

 private:
  // The time loop with another body, for the steps of one block.
  Stmt steps_of_block(Block body) {
    const Loop& time = *time_->as<Loop>();
    Loop steps{time.counter, time.first, time.bound, time.step, std::move(body)};
    clip(steps, {wide(block_), wide(block_ + block_size_)}, runs_backward(time.step));
    steps.first = wide(block_ * *constant_value(time.step));
    return clone(*region_, {{std::move(steps), time_->location}})[0];
  }

  Block steps_at_front(const SkewedTiles& tiles) {
    const Expr first_lag =
        plan_.slope == 1 ? wide(done_) : binary(Op::Multiply, integer(plan_.slope), wide(done_));
    Block step = tiles.step(*dependences_, scope_, first_lag);

    Block result;
    std::map<SymbolId, SymbolId> copies;
    for (const SymbolId id : plan_.carried) {
      const Symbol& own = (*region_)[id];
      Symbol copy{.name = own.name + "_" + name_, .type = own.type};
      if (own.is_field()) {
        copy.axes = own.axes;
        copy.nested = own.nested;
        copy.path = own.path;
        copy.item = own.item;
        copy.index_type = own.index_type;
        copy.alias_of = id;
      }
      copies[id] = region_->add(std::move(copy));
      result.push_back(
          {Declare{copies[id], own.is_field() ? std::nullopt : std::optional(region_->read(id))}});
    }
    rename(step, copies);
    result.push_back(steps_of_block(std::move(step)));
    return result;
  }

  // All but the sweeps, once for each step.
  Block rest_of_steps() {
    if (plan_.carried.empty() && plan_.request.deferred.empty()) return {};
    Block updates;
    for (std::size_t n = 0; n < plan_.step.size(); ++n)
      if (!plan_.lags[n]) updates.push_back(plan_.step[n]);
    remove_unused(*region_, updates);
    Block result = {steps_of_block(std::move(updates))};
    result[0].comment = plan_.request.deferred.empty() ? "What the tiles did to their copies."
                                                       : "The rest of each step.";
    return result;
  }

  Region* region_;
  Dependences* dependences_;
  const Stmt* time_;
  Scope scope_;  // Of the step.
  std::string name_;
  Polynomial block_;
  Polynomial done_;  // The steps of its block before the current one.
  SweepPlan plan_;
  std::optional<Expr> most_steps_;
  Polynomial block_size_;
};

// The nests of a time loop go over the same elements again and again.
bool is_time_loop(const Region& region, const Loop& loop, const Scope& scope) {
  const auto is_level = [&](const Expr& index) {
    return Polynomial(index).coefficient(loop.counter).value_or(0) != 0;
  };
  return has_loop(loop.body) && !is_short(loop) &&
         std::ranges::none_of(accesses(region, loop.body, scope), [&](const Access& access) {
           return access.write && !loops(access.scope, scope).empty() &&
                  std::ranges::any_of(access.index, is_level);
         });
}

// The most steps that the loop has, if it is one that could be tiled.
std::optional<Expr> steps_of(Dependences& dependences, const Stmt& stmt, const Scope& scope) {
  const Region& region = dependences.region();
  const Loop& time = *stmt.as<Loop>();
  if (!has_plain_header(dependences.model(), time) || std::abs(*constant_value(time.step)) != 1 ||
      !has_signed_header(region, time) || has_threads(time.body) ||
      (region.distribution && has_effects(time.body)) ||
      !is_time_loop(region, time, inside(scope, stmt)) || dependences.is_parallel(time, scope))
    return std::nullopt;
  return upper_bound(dependences.model(), scope, trip_count(header(time)));
}

void run_tile_time(Region& region, Context& context) {
  if (region.in_team) return;
  Dependences dependences(region);
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
    if (!team.empty() || stmt.as<Loop>()->schedule.threads) return true;
    const auto steps = steps_of(dependences, stmt, scope);
    if (!steps) return false;
    TimeTiler tiler(region, dependences, stmt, scope);
    const SweepPlan& plan = tiler.plan();
    Verdict verdict = plan.verdict;
    // A tile computes again what buffers would keep.
    const std::int64_t work = cost(plan.step);
    const bool needs_buffers = work > light * plan.point_bytes &&
                               2 * work > 3 * cost_with_reuse(dependences.model(), plan.step);
    if (needs_buffers || work > context.option("most_operations") * plan.point_bytes)
      verdict &= Verdict::no("its time goes into arithmetic, not into memory");
    const std::string name = region[stmt.as<Loop>()->counter].name;
    if (!verdict) {
      context.refused(stmt.location,
                      fmt::format("the {} loop is not tiled in time: {}", name, *verdict.refusal));
      return false;
    }
    std::vector<std::string> axes;
    std::ranges::transform(plan.axes, std::back_inserter(axes), [](const SweptAxis& axis) {
      return axis.name + (axis.margin > 0 ? " (periodic)" : "");
    });
    context.applied(
        stmt.location,
        fmt::format("the {} loop is tiled in time, along {}: each step lags {} behind the last",
                    name, fmt::join(axes, " and "), plan.slope));
    region.assumptions.add(plan.verdict.assumptions);
    tiler.build(stmt, *steps, context.option("steps"), context.option("width"));
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

std::vector<Place> find_time_loops(Region& region) {
  return loops_where(region, [&](const Cursor& at) {
    return !at.in_threads && !has_threads({&at.stmt(), 1}) &&
           is_time_loop(region, at.loop(), inside(at.scope, at.stmt()));
  });
}

Verdict tile_time_at(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  if (edit.region.in_team) return Verdict::no("a team is already running here");
  const auto steps = steps_of(edit.dependences, at.stmt(), at.scope);
  if (!steps)
    return Verdict::no("it is no sequential loop with step 1 whose length is known on entry");
  TimeTiler tiler(edit.region, edit.dependences, at.stmt(), at.scope);
  if (!edit.allows(tiler.plan().verdict)) return tiler.plan().verdict;
  tiler.build(at.stmt(), *steps, edit.number("steps"), edit.number("width"));
  return {};
}

const bool time_tiling_added = add_transformation(
    {"TimeTiling",
     "Runs several steps of a time loop on each part of the domain, on threads",
     {{"steps", 0, 0, 4096, "Steps at once; 0 fits them to the cache at run time"},
      {"width", 0, 0, 1 << 20, "Width of a tile on the second axis; 0 fits it to the cache"}},
     find_time_loops,
     tile_time_at,
     {Platform::Host}});

const bool tile_time_added =
    add_pass({"TimeTiling",
              "Runs several steps of a time loop on each part of the domain, in skewed tiles",
              Stage::Oir,
              {{"steps",
                0,
                0,
                4096,
                "Steps at once; 0 fits them to the cache at run time",
                {2, 4, 8, 16, 32}},
               {"width",
                0,
                0,
                1 << 20,
                "Width of a tile on the second axis; 0 fits it to the cache",
                {16, 32, 64, 512, 1024}},
               {"most_operations", 10, 0, 1000000, "The most operations for each byte of a point"}},
              run_tile_time});

}  // namespace
}  // namespace stencilcc::passes
