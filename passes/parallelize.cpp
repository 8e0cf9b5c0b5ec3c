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

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pass.h"
#include "passes/shared/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

struct Work {
  std::vector<Expr> trips;
  std::int64_t each = 0;
};

// A loop over tiles or pieces, as one over the points within them. Its counter marks their start.
std::optional<Header> parts_of(const Stmt& stmt) {
  if (const auto* tiles = stmt.as<Loop>(); tiles && !constant_value(tiles->step))
    return Header{tiles->counter, tiles->first, tiles->bound, integer(1)};
  const auto* pieces = stmt.as<While>();
  if (!pieces || pieces->condition->op != Op::Less) return std::nullopt;
  const Expr& start = pieces->condition->operands[0];
  const auto starts_there = [&](const Stmt& part) {
    return part.as<Loop>() && part.as<Loop>()->first == start;
  };
  if (start->op != Op::Read || !start->type.is_integer() ||
      std::ranges::none_of(pieces->body, starts_there))
    return std::nullopt;
  return Header{start->symbol, integer(0), pieces->condition->operands[1], integer(1)};
}

// The deepest nest's trip counts, with the cost of everything that is as deep.
Work estimate(Model& model, const Stmt& stmt, const Scope& scope, std::set<SymbolId> tiles) {
  std::optional<Header> loop = parts_of(stmt);
  if (loop)
    tiles.insert(loop->counter);
  else if (stmt.as<Loop>())
    loop = header(*stmt.as<Loop>());
  Work work;
  const auto inner = blocks(stmt);
  for (std::size_t n = 0; n < inner.size(); ++n) {
    const Scope where = inside(scope, stmt, n);
    for (const Stmt& child : *inner[n]) {
      const Work part = estimate(model, child, where, tiles);
      if (part.trips.size() > work.trips.size())
        work = part;
      else if (part.trips.size() == work.trips.size())
        work.each += part.each;
    }
  }
  if (inner.empty()) work.each = cost(Block{stmt});
  const auto is_within = [&](SymbolId id) {
    return mentions(loop->first, id) || mentions(loop->bound, id);
  };
  if (!loop || std::ranges::any_of(tiles, is_within)) return work;
  const Expr trips = trip_count(*loop);
  constexpr std::int64_t guess = 16;
  const bool is_outermost = scope == nullptr || model.is_stable(trips);
  work.trips.insert(
      work.trips.begin(),
      is_outermost ? trips : upper_bound(model, scope, trips).value_or(integer(guess)));
  return work;
}

Expr is_worthwhile(Model& model, const Stmt& stmt, const Scope& scope) {
  Work work = estimate(model, stmt, scope, {});
  const Loop& loop = *stmt.as<Loop>();
  if (constant_value(loop.step) && !work.trips.empty()) work.trips[0] = trip_count(header(loop));
  Expr points = convert(work.trips.at(0), wide_type());
  for (std::size_t n = 1; n < work.trips.size(); ++n)
    points = binary(Op::Multiply, points, Polynomial(work.trips[n]).expr());
  return call("stencil_worth_threads", bool_type(),
              {points, integer(std::max<std::int64_t>(work.each, 1))});
}

int collapse_depth(Region& region, Dependences& dependences, const Loop& outermost, Scope scope) {
  std::vector<SymbolId> counters;
  const Loop* loop = &outermost;
  while (true) {
    counters.push_back(loop->counter);
    scope = inside(scope, header(*loop));
    loop = only_inner_loop(*loop);
    if (!loop || !has_loop(loop->body) ||
        !dependences.model().is_positional(runs_at_all(header(*loop))) ||
        std::ranges::any_of(counters, [&](SymbolId id) { return header_mentions(*loop, id); }))
      break;
    const Verdict verdict = dependences.is_parallel(*loop, scope);
    if (!verdict) break;
    region.assumptions.add(verdict.assumptions);
  }
  return static_cast<int>(counters.size());
}

void run(Region& region, Context& context) {
  if (region.in_team) {
    context.refused(region.location, "no threads are started: a team is already running here");
    return;
  }
  Dependences dependences(region);
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>&) {
    Loop& loop = *stmt.as<Loop>();
    if (loop.schedule.threads) return true;
    if (has_threads(loop.body) || (is_short(loop) && !only_inner_loop(loop))) return false;
    const Verdict verdict = dependences.is_parallel(loop, scope);
    if (!verdict) return false;
    const int depth = collapse_depth(region, dependences, loop, scope);
    if (is_short(loop) && depth == 1) return false;
    region.assumptions.add(verdict.assumptions);
    loop.schedule.threads = true;
    loop.schedule.collapse = depth;
    loop.schedule.worthwhile = is_worthwhile(dependences.model(), stmt, scope);
    context.applied(stmt.location,
                    fmt::format("the {} loop{} is shared among threads", region[loop.counter].name,
                                depth > 1 ? fmt::format(", with the next {},", depth - 1) : ""));

    // Even a team of one costs more than a short row does, and here it would for every row.
    if (!has_loop(loop.body) && std::ranges::any_of(levels(scope), &Level::repeats)) {
      const Expr large = *std::exchange(loop.schedule.worthwhile, std::nullopt);
      Block alone = clone(region, {stmt});
      alone[0].as<Loop>()->schedule.threads = false;
      alone[0].comment.clear();
      offer(stmt, {large, {}, std::move(alone)}, &If::then_body);
    }
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

const bool registered = add_pass({"Parallelize",
                                  "Shares each nest's outermost parallel loops among threads",
                                  Stage::Oir,
                                  {},
                                  run,
                                  true});

}  // namespace
}  // namespace stencilcc::passes
