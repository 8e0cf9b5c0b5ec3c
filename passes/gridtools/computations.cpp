#include "passes/gridtools/computations.h"

#include <algorithm>
#include <cstdlib>

#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Of a stage with one interval.
const Loop& loop_along(const Stmt& stage, std::size_t dim) {
  const Loop& rows = *stage.as<Loop>();
  const Loop& row = *rows.body[0].as<Loop>();
  if (dim == dim_k) return *row.body[0].as<Loop>();
  return dim == dim_j ? rows : row;
}

Expr either_of(Model& model, const Expr& known, const Expr& more) {
  const Set was = model.facts() & model.may_hold(known);
  const Set is = model.facts() & model.may_hold(more);
  if (is.implies(was)) return known;
  return was.implies(is) ? more : either(known, more);
}

}  // namespace

Loop loop_over(const Dimension& dimension, Block body, bool backward) {
  const auto& [first, last] = dimension.range;
  if (backward) return {dimension.counter, last, first, integer(-1), std::move(body)};
  return {dimension.counter, first, offset_by(last, 1), integer(1), std::move(body)};
}

Expr within(const Expr& counter, const Range& range, const Range& outer) {
  Expr condition = boolean(true);
  if (constant_difference(range.first, outer.first).value_or(1) > 0)
    condition = binary(Op::GreaterEqual, counter, range.first);
  if (constant_difference(range.last, outer.last).value_or(-1) < 0)
    condition = both(condition, binary(Op::LessEqual, counter, range.last));
  return condition;
}

std::optional<Range> hull(const Range& a, const Range& b) {
  const auto start = constant_difference(a.first, b.first);
  const auto end = constant_difference(a.last, b.last);
  if (!start || !end || std::max(std::abs(*start), std::abs(*end)) > widest_margin)
    return std::nullopt;
  return Range{*start <= 0 ? a.first : b.first, *end >= 0 ? a.last : b.last};
}

Stmt stage_loops(Region& region, const PlainStage& stage) {
  Block body = stage.body;
  for (const std::size_t dim : {dim_k, dim_i, dim_j}) {
    Loop loop = loop_over(stage.dimensions[dim], std::move(body),
                          dim == dim_k && stage.execution == Execution::Backward);
    loop.promised = dim != dim_k || stage.execution == Execution::Parallel;
    body = {{std::move(loop), stage.location}};
  }
  body[0].comment = stage.comment;
  body[0].as<Loop>()->merged = stage.merged;
  body[0].as<Loop>()->notes = stage.notes;
  return clone(region, std::move(body))[0];
}

std::optional<std::vector<PlainStage>> plain_stages(const Region& region,
                                                    const Computation& computation) {
  std::vector<PlainStage> result;
  for (const StageView& view : stages_of(region, computation)) {
    if (view.extent != HaloExtent() || view.intervals.size() != 1 ||
        !computation.body[view.sweep].as<MultiStage>()->caches.empty())
      return std::nullopt;
    const Interval& interval = view.intervals[0];
    const Loop& rows = *view.stmt->as<Loop>();
    PlainStage stage{.body = interval.loop->body,
                     .execution = view.execution,
                     .location = view.stmt->location,
                     .comment = view.stmt->comment,
                     .merged = rows.merged,
                     .notes = rows.notes};
    for (const std::size_t dim : {dim_i, dim_j, dim_k})
      stage.dimensions[dim] = {interval.counters[dim], range_of(loop_along(*view.stmt, dim))};
    result.push_back(std::move(stage));
  }
  return temporaries_of(computation).empty() ? std::optional(result) : std::nullopt;
}

Verdict meet_only_at_one(Dependences& dependences, const Stmt& first, const Stmt& second,
                         std::size_t dim, const Scope& scope, const std::set<SymbolId>& exempt) {
  const auto made_by = [&](const Stmt& stage) {
    std::vector<Access> all = accesses(dependences.region(), {&stage, 1}, scope);
    std::erase_if(all, [&](const Access& access) { return exempt.contains(access.symbol); });
    return all;
  };
  const std::vector<Access> a = made_by(first);
  const std::vector<Access> b = made_by(second);
  Verdict verdict;
  for (const Order::Is is : {Order::Is::Later, Order::Is::Earlier})
    verdict &= dependences.no_conflict(
        a, b, scope, {{header(loop_along(first, dim)), header(loop_along(second, dim)), is}});
  return verdict;
}

bool is_granted(const Region& region, const Verdict& verdict) {
  Assumptions all = region.assumptions;
  all.add(verdict.assumptions);
  return verdict && all.separate == region.assumptions.separate &&
         all.rows_fit == region.assumptions.rows_fit;
}

Block into_sweeps(Region& region, Dependences& dependences, std::span<const PlainStage> stages,
                  const Scope& scope) {
  Block sweeps;
  for (const PlainStage& stage : stages) {
    Stmt loops = stage_loops(region, stage);
    Execution execution = stage.execution;
    auto* open = sweeps.empty() ? nullptr : sweeps.back().as<MultiStage>();
    if (open && open->execution == Execution::Parallel && execution == Execution::Parallel) {
      const auto is_level_by_level = [&](const Stmt& earlier) {
        return is_granted(region, meet_only_at_one(dependences, earlier, loops, dim_k, scope));
      };
      if (std::ranges::all_of(open->body, is_level_by_level)) {
        open->body.push_back(std::move(loops));
        continue;
      }
      // Backends may run two parallel sweeps together, a level at a time.
      execution = Execution::Forward;
    }
    sweeps.push_back({MultiStage{execution, {}, {std::move(loops)}}, stage.location});
  }
  return sweeps;
}

bool require_height(Region& region, Model& model, const Range& levels, std::int64_t height) {
  const Expr too_short =
      is_nonnegative(Polynomial(levels.first) + (height - 2) - Polynomial(levels.last));
  if (!model.is_stable(too_short) || model.proves(nullptr, too_short)) return false;
  if (!model.proves(nullptr, negation(too_short)))
    region.declined = region.declined ? either_of(model, *region.declined, too_short) : too_short;
  return true;
}

void for_each_computation(Block& block, const std::function<void(Stmt&, const Scope&)>& action) {
  outermost_first(block, nullptr, [&](Block& stmts, const Scope& scope) {
    for (Stmt& stmt : stmts)
      if (stmt.as<Computation>()) action(stmt, scope);
  });
}

}  // namespace stencilcc::passes
