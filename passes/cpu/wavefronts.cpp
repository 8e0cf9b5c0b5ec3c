// Runs in-place sweeps, such as Gauss-Seidel's, on several threads at once, each behind the last.
//
//   for (t ...)                                  for (t_block ...)
//     for (j ...)                          =>      for (j_front ...)
//       a[j] = a[j - 1] + a[j + 1];                  for (t_band in block)  threads
//                                                      for (t in band)
//                                                        for (j in the rows `lag` behind the front)
//
// The outer loop may as well run along an axis of the domain. Each band lags a whole front more
// than the plan asks for, so that what it needs from another band was done before the last barrier.
//
// Legal when the outer loop's body has a plan (cpu/skew_plan.h), and hands on no scalar or swap.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/cpu/twins.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Whether threads could be put to work more simply: on any loop but a row within a sweep.
bool has_parallel_loop(Dependences& dependences, const Block& block, const Scope& scope,
                       int depth) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    const bool counts = loop && !is_short(*loop);
    if (counts && (depth < 2 || has_loop(loop->body)) && dependences.is_parallel(*loop, scope))
      return true;
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      if (has_parallel_loop(dependences, *inner[n], inside(scope, stmt, n),
                            depth + (counts ? 1 : 0)))
        return true;
    return false;
  });
}

// Whether the sequential sweeps do most of the work in the loop's body.
bool needs_wavefront(Dependences& dependences, const Loop& loop, const Scope& body) {
  std::int64_t sequential = 0;
  for (const Stmt& stmt : loop.body)
    if (has_loop({&stmt, 1}) && !has_parallel_loop(dependences, {stmt}, body, 1))
      sequential += cost(Block{stmt});
  return 3 * sequential >= cost(loop.body) && sequential > 0;
}

// Puts the wavefront in the place of the loop.
void build(Region& region, Dependences& dependences, Stmt& stmt, const Scope& scope,
           const SweepPlan& plan, const Expr& steps) {
  const Loop& outer = *stmt.as<Loop>();
  const SweptAxis& axis = plan.axes[0];
  const std::string name = region[outer.counter].name;
  const Expr work = wide(Polynomial(plan.points) * std::max<std::int64_t>(cost(plan.step), 1));
  // StaggerRows needs whole groups of rows in a front. Where the fronts cut the rows up it cannot
  // work at all, and without it a few threads are no faster than one.
  const int depth = loop_depth(plan.step);
  const Expr group = integer(depth == 2 ? staggered_rows : 1);
  const Expr least_bands = integer(depth == 1 ? 4 : 2);
  // One band with one front is the loop as it was. That is kept if it could get threads of its own.
  const bool has_twin = depth != 2 || needs_twin(dependences.model(), plan) ||
                        has_parallel_loop(dependences, outer.body, scope, 0);
  Polynomial front_size =
      add_setting(region, has_twin ? "front_size" : "wave_size",
                  call(Intrinsic::WaveFront, wide_type(), {axis.length(), work, group}));
  const Polynomial band_size =
      add_setting(region, "band_size",
                  call(Intrinsic::WaveBand, wide_type(),
                       {steps, integer(plan.slope), axis.length(), wide(front_size), work}));
  const Polynomial block_size = add_setting(
      region, "block_size",
      call(Intrinsic::WaveBlock, wide_type(),
           {steps, wide(band_size), least_bands, wide(front_size), work, axis.first, axis.bound}));
  const Expr has_bands = binary(Op::Greater, wide(block_size), wide(band_size));
  if (!has_twin) {
    const Expr whole =
        binary(Op::Max, wide(Polynomial(axis.length()) + block_size * plan.slope), integer(1));
    front_size = add_setting(region, "front_size", select(has_bands, wide(front_size), whole));
  }

  const Polynomial block = add_counter(region, name + "_block");
  const Polynomial front = add_counter(region, axis.name + "_front");
  const Polynomial band = add_counter(region, name + "_band");

  Block in_band;
  const Expr bands_ahead = binary(Op::Divide, wide(band - block), wide(band_size));
  const Polynomial own_front = add_constant(
      region, in_band, "band_front",
      binary(Op::Subtract, wide(front), binary(Op::Multiply, bands_ahead, wide(front_size))));
  const std::int64_t direction = *constant_value(outer.step);
  const Expr done = wide(Polynomial(region.read(outer.counter)) * direction - block);
  Loop inner{outer.counter, outer.first, outer.bound, outer.step};
  inner.body =
      lagged_step(region, dependences, plan, scope,
                  plan.slope == 1 ? done : binary(Op::Multiply, integer(plan.slope), done),
                  [&](Stmt sweep, const Polynomial& lag) {
                    return clipped(dependences.model(), plan, std::move(sweep), scope,
                                   {{wide(own_front - lag), wide(own_front + front_size - lag)}});
                  });
  clip(inner, {wide(band), wide(band + band_size)}, direction < 0);
  inner.first = wide(band * direction);
  in_band.push_back(clone(region, {{std::move(inner), stmt.location}})[0]);

  const Window all = window_of(outer);
  Stmt bands = loop_over(band, {wide(block), binary(Op::Min, wide(block + block_size), all.bound)},
                         band_size, std::move(in_band));
  bands.as<Loop>()->schedule.threads = true;
  if (!has_twin) bands.as<Loop>()->schedule.worthwhile = has_bands;
  const Expr later_bands =
      binary(Op::Subtract, binary(Op::Divide, wide(block_size), wide(band_size)), integer(1));
  const Expr end = binary(Op::Add, wide(Polynomial(axis.bound) + block_size * plan.slope),
                          binary(Op::Multiply, later_bands, wide(front_size)));
  Stmt blocks = loop_over(block, all, block_size,
                          {loop_over(front, {axis.first, end}, front_size, {std::move(bands)})});
  blocks.location = stmt.location;
  add_note(*blocks.as<Loop>(), "a wavefront along " + axis.name);
  if (!has_twin) {
    blocks.comment = stmt.comment;
    stmt = std::move(blocks);
    return;
  }
  Block waves = plan.work_arrays;
  waves.push_back(std::move(blocks));
  offer(stmt, {has_bands, std::move(waves), {}});
}

void run_wavefronts(Region& region, Context& context) {
  if (region.in_team) return;
  Dependences dependences(region);
  Model& model = dependences.model();
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
    const Loop& outer = *stmt.as<Loop>();
    const bool is_tiled = !constant_value(outer.step) && has_threads(outer.body);
    if (!team.empty() || outer.schedule.threads || is_tiled) return true;
    const Scope body = inside(scope, stmt);
    if (!has_loop(outer.body) || is_short(outer) || !has_plain_header(model, outer) ||
        std::abs(*constant_value(outer.step)) != 1 || !has_signed_header(region, outer) ||
        has_threads(outer.body) || dependences.is_parallel(outer, scope) ||
        !needs_wavefront(dependences, outer, body))
      return false;
    const auto steps = upper_bound(model, scope, trip_count(header(outer)));
    if (!steps) return false;
    SweepPlan plan = plan_sweeps(region, dependences, clone(region, outer.body), body,
                                 {.within = Within::InOrder});
    const std::string name = region[outer.counter].name;
    if (plan.verdict && !plan.carried.empty())
      plan.verdict = Verdict::no(
          fmt::format("each iteration hands {} to the next", region[*plan.carried.begin()].name));
    if (!plan.verdict) {
      context.refused(stmt.location,
                      fmt::format("no wavefront for the {} loop: {}", name, *plan.verdict.refusal));
      return false;
    }
    context.applied(stmt.location,
                    fmt::format("the {} loop is shared among threads, as a wavefront along {}",
                                name, plan.axes[0].name));
    region.assumptions.add(plan.verdict.assumptions);
    build(region, dependences, stmt, body, plan, *steps);
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

const bool wavefronts_added =
    add_pass({"Wavefronts",
              "Runs in-place sweeps on several threads, each lagging behind the last",
              Stage::Oir,
              {},
              run_wavefronts});

}  // namespace
}  // namespace stencilcc::passes
