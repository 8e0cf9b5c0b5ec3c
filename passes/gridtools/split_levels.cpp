// Gives the levels at which a stage tests k an interval of their own, and so an `apply`.
//
//   for (k = 0 .. nk - 1)                  for (k = 0 .. 0) A;
//     if (k == 0) A; else B;         =>    for (k = 1 .. nk - 1) B;
//
// GridTools orders the intervals when it is compiled, so the column must be high enough for all.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "ir/gridtools/rules.h"
#include "ir/libm_barrier.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gridtools/computations.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Where a column is cut: after so many levels from its bottom, and before so many from its top.
struct Cuts {
  std::set<std::int64_t> bottom = {0};
  std::set<std::int64_t> top = {0};

  void add(const Polynomial& level, const Range& column) {
    const auto below = (level - Polynomial(column.first)).as_constant();
    const auto above = (Polynomial(column.last) + 1 - level).as_constant();
    const bool from_bottom = below && (!above || *below <= *above);
    const std::int64_t distance = (from_bottom ? below : above).value_or(0);
    if (distance > 0 && distance <= widest_margin) (from_bottom ? bottom : top).insert(distance);
  }

  // From the bottom up.
  [[nodiscard]] std::vector<Range> intervals(const Range& column) const {
    std::vector<Expr> starts;
    starts.reserve(bottom.size() + top.size());
    for (const std::int64_t distance : bottom) starts.push_back(offset_by(column.first, distance));
    for (const std::int64_t distance : std::views::reverse(top))
      starts.push_back(offset_by(column.last, 1 - distance));
    std::vector<Range> result;
    for (std::size_t n = 1; n < starts.size(); ++n)
      result.push_back({starts[n - 1], offset_by(starts[n], -1)});
    return result;
  }
};

void add_cuts(const Region& region, const Expr& test, SymbolId counter, const Range& column,
              Cuts& cuts) {
  if (!is_comparison(test->op) || !test->operands[0]->type.is_integer()) return;
  const Polynomial difference = Polynomial(test->operands[0]) - Polynomial(test->operands[1]);
  const auto slope = difference.coefficient(counter);
  if (slope != 1 && slope != -1) return;
  const Polynomial level = Polynomial(region.read(counter)) - difference * *slope;
  const bool is_equality = test->op == Op::Equal || test->op == Op::NotEqual;
  // `k < level` and its opposite change at the level, `k <= level` and its opposite above it.
  const bool changes_at = (test->op == Op::Less || test->op == Op::GreaterEqual) == (slope == 1);
  if (is_equality || changes_at) cuts.add(level, column);
  if (is_equality || !changes_at) cuts.add(level + 1, column);
}

Cuts cuts_in(const Region& region, const Loop& levels, const Range& column) {
  Cuts cuts;
  visit(levels.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) { add_cuts(region, node, levels.counter, column, cuts); });
  });
  return cuts;
}

Block split(Region& region, Model& model, const Stmt& stmt, const std::vector<Range>& intervals,
            const Scope& scope) {
  const Loop& whole = *stmt.as<Loop>();
  const bool backward = runs_backward(whole.step);
  Block result;
  for (const Range& interval : intervals) {
    const auto levels = constant_difference(interval.last, interval.first);
    if (levels && *levels < 0) continue;
    Loop part = loop_over({whole.counter, interval}, whole.body, backward);
    part.promised = whole.promised;
    simplify(model, part.body, inside(scope, header(part)));
    remove_unused(region, part.body);
    join_declarations(region, part.body);
    if (part.body.empty()) continue;
    if (levels) hide_from_folding(part.body, part.counter);
    result.insert(backward ? result.begin() : result.end(),
                  clone(region, {{std::move(part), stmt.location}})[0]);
  }
  return result;
}

void split_all(Region& region, Model& model, Context& context, Stmt& stmt, const Scope& scope) {
  Computation& computation = *stmt.as<Computation>();
  const Range& column = computation.domain[dim_k];
  std::vector<std::pair<Stmt*, Cuts>> stages;
  std::int64_t bottom = 0;
  std::int64_t top = 0;
  for (Stmt& part : computation.body) {
    auto* sweep = part.as<MultiStage>();
    if (!sweep) continue;
    for (Stmt& stage : sweep->body) {
      const Block& levels = stage.as<Loop>()->body[0].as<Loop>()->body;
      if (levels.size() != 1 || !sweep->caches.empty()) return;
      const Cuts cuts = cuts_in(region, *levels[0].as<Loop>(), column);
      bottom = std::max(bottom, *cuts.bottom.rbegin());
      top = std::max(top, *cuts.top.rbegin());
      if (cuts.bottom.size() + cuts.top.size() > 2) stages.emplace_back(&stage, cuts);
    }
  }
  if (stages.empty()) return;
  if (!require_height(region, model, column, bottom + top))
    return context.refused(
        stmt.location,
        "the tests of the level stay: the column is too low, or its height is not known on entry");
  const Scope high = under(scope, is_nonnegative(Polynomial(column.last) + (1 - bottom - top) -
                                                 Polynomial(column.first)));
  for (const auto& [stage, cuts] : stages) {
    Stmt& row = stage->as<Loop>()->body[0];
    Block& levels = row.as<Loop>()->body;
    levels =
        split(region, model, levels[0], cuts.intervals(column), inside(inside(high, *stage), row));
    context.applied(stage->location,
                    fmt::format("the stage has {} interval{}, for columns of {} or more levels",
                                levels.size(), levels.size() == 1 ? "" : "s", bottom + top));
  }
}

void run_split_levels(Region& region, Context& context) {
  Model model(region);
  const Block whole = region.body;
  const std::optional<Expr> shallow = region.declined;
  for_each_computation(region.body, [&](Stmt& stmt, const Scope& scope) {
    split_all(region, model, context, stmt, scope);
  });
  remove_unused(region, region.body);
  // A sweep that has nothing left to do on high columns may be all that keeps two others in order.
  bool is_needed = false;
  for_each_computation(region.body, [&](const Stmt& stmt, const Scope&) {
    is_needed = is_needed || has_adjacent_parallel_sweeps(*stmt.as<Computation>());
  });
  if (!is_needed) return;
  region.body = whole;
  region.declined = shallow;
  context.refused(region.location, "the intervals are undone, as a sweep would have none");
}

const bool split_levels_added =
    add_pass({"SplitLevels",
              "Gives a stage an interval for each of a column's first and last levels",
              Stage::Oir,
              {},
              run_split_levels,
              true,
              {Platform::GridTools},
              false,
              {"FormStages"}});

}  // namespace
}  // namespace stencilcc::passes
