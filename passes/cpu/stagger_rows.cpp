// Runs several rows of an in-place sweep at once, each a few points behind the last.
//
//   for (j ...)                                for (j_group ...; j_group += 8)
//     for (i ...)                                for (part = 0; part < 2; ++part) {
//       p[j, i] = p[j, i - 1] + p[j - 1, i];       the first points of each row, or else the last
//                                          =>      if (part == 0)
//                                                    for (i_front ...)
//                                                      for (j in group)
//                                                        the point at i_front - 4 * (j - j_group)
//                                                }
//
// Each point of a row waits for the one before, so one row leaves the processor mostly idle.
//
// Legal when no iteration conflicts with one in a later row that lies more than the lag behind it,
// and none changes the bounds.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

std::int64_t direction(const Loop& loop) { return constant_value(loop.step).value_or(0); }

// The value that the counter would take after the last iteration, and the bound that ends there.
Polynomial end_of(const Loop& loop) {
  return Polynomial(loop.bound) - (direction(loop) < 0 ? 1 : 0);
}
Expr bound_at(const Loop& loop, const Polynomial& end) {
  return wide(end + (direction(loop) < 0 ? 1 : 0));
}

bool is_candidate(Dependences& dependences, const Loop& rows, const Scope& scope,
                  const Context& context) {
  const Loop* row = only_inner_loop(rows);
  const auto is_plain = [&](const Loop& loop) {
    return std::abs(direction(loop)) == 1 && has_signed_header(dependences.region(), loop) &&
           !is_short(loop) && loop.schedule == Schedule();
  };
  return row && is_plain(rows) && is_plain(*row) && has_plain_header(dependences.model(), *row) &&
         !header_mentions(*row, rows.counter) &&
         cost(row->body) <= context.option("most_operations") &&
         is_recurrence(dependences, *row, inside(scope, header(rows))) &&
         !dependences.is_parallel(rows, scope);
}

// Half a cache line, so that rows of a round length do not all fall into one set of the cache.
std::int64_t lag_for(const Region& region, const Loop& row) {
  int narrowest = 64;
  for (const SymbolId id : assigned(row.body))
    if (region[id].is_field()) narrowest = std::min(narrowest, region[id].type.bits);
  return 256 / std::max(narrowest, 32);
}

Verdict may_stagger(Region& region, Dependences& dependences, const Loop& rows, const Scope& scope,
                    std::int64_t lag) {
  const Loop& row = *only_inner_loop(rows);
  const std::int64_t shift = lag * direction(row);
  // The same row, counted by the front at which the next row of a group reaches each point.
  const Polynomial front = add_counter(region, region[row.counter].name);
  Loop later{*front.as_symbol(), wide(Polynomial(row.first) + shift),
             wide(Polynomial(row.bound) + shift), row.step, row.body};
  substitute_counters(later.body, {{row.counter, wide(front - shift)}});
  const Scope between = inside(scope, header(rows));
  Verdict verdict =
      dependences.no_conflict(accesses(region, row.body, inside(between, header(row))),
                              accesses(region, later.body, inside(between, header(later))), scope,
                              {{header(rows), header(rows), Order::Is::Later},
                               {header(row), header(later), Order::Is::Earlier}});
  const std::vector<Access> all = accesses(region, rows.body, between);
  verdict &= dependences.keeps_its_bounds(rows, scope, all);
  if (const auto pair = forbids_working_in_place(region, verdict, all, all))
    verdict &= Verdict::no(*pair + " may be one array");
  return verdict;
}

Stmt staggered(Region& region, const Stmt& nest, std::int64_t lag) {
  const Loop& rows = *nest.as<Loop>();
  const Loop& row = *only_inner_loop(rows);
  const Polynomial group = add_counter(region, region[rows.counter].name + "_group");
  const Expr group_bound = bound_at(rows, group + staggered_rows * direction(rows));
  const std::int64_t shift = lag * direction(row);
  const Polynomial lead = Polynomial(row.first) + shift * (staggered_rows - 1);
  const Expr number = wide((Polynomial(region.read(rows.counter)) - group) * direction(rows));
  const auto behind = [&](const Polynomial& front) {
    return binary(shift > 0 ? Op::Subtract : Op::Add, front.expr(),
                  binary(Op::Multiply, integer(lag), number));
  };
  const auto each_row = [&](const Expr& bound, Block body) {
    const Loop loop{rows.counter, wide(group), bound, rows.step, std::move(body)};
    return clone(region, {{loop, nest.location}})[0];
  };
  const auto define = [&](Block& block, const std::string& name, const Expr& value,
                          const Type& type) {
    const SymbolId id = region.add({.name = name, .type = type});
    block.push_back({Declare{id, convert(value, type)}});
    return region.read(id);
  };

  const Polynomial front = add_counter(region, region[row.counter].name + "_front");
  const SymbolId point = region.add({.name = region[row.counter].name, .type = wide_type()});
  Block at_point = row.body;
  substitute_counters(at_point, {{row.counter, region.read(point)}});
  at_point.insert(at_point.begin(), {Declare{point, behind(front)}});
  Stmt together = loop_over(front, {wide(lead), row.bound}, direction(row),
                            {each_row(group_bound, std::move(at_point))});

  Loop groups{*group.as_symbol(), rows.first, rows.bound,
              integer(staggered_rows * direction(rows))};
  const Expr last_rows =
      define(groups.body, region[rows.counter].name + "_end",
             binary(direction(rows) < 0 ? Op::Max : Op::Min, group_bound, rows.bound), wide_type());
  const Expr is_staggered = define(
      groups.body, "is_staggered",
      both(binary(Op::Equal, last_rows, group_bound),
           binary(Op::GreaterEqual, trip_count(header(row)), integer(2 * lag * staggered_rows))),
      bool_type());

  const Polynomial part = add_counter(region, "part");
  region[*part.as_symbol()].wish.run = ScheduleRequest::For::Order;
  const Expr is_lead = binary(Op::Equal, wide(part), integer(0));
  const Symbol counter = region[row.counter];
  Block alone;
  Stmt piece = rows.body[0];
  piece.as<Loop>()->first = define(
      alone, counter.name + "_first",
      select(both(is_staggered, negation(is_lead)), behind(end_of(row)), row.first), counter.type);
  piece.as<Loop>()->bound =
      define(alone, counter.name + "_end",
             select(is_lead, behind(Polynomial(bound_at(row, lead))), row.bound), wide_type());
  alone.push_back(std::move(piece));
  groups.body.push_back(
      loop_over(part, {select(is_staggered, wide(0), wide(1)), wide(2)}, 1,
                {each_row(last_rows, std::move(alone)), {If{is_lead, {std::move(together)}, {}}}}));
  groups.body.back().comment =
      "Each row gets its lead, they advance together, and each is finished.";
  groups.merged = rows.merged;
  groups.notes = rows.notes;
  add_note(groups,
           fmt::format("{} rows at once, each {} points behind the last", staggered_rows, lag));
  return {std::move(groups), nest.location, nest.comment};
}

void run_stagger_rows(Region& region, Context& context) {
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block) {
      const auto* rows = stmt.as<Loop>();
      if (!rows || !is_candidate(dependences, *rows, scope, context)) continue;
      const std::string name = region[rows->counter].name;
      const std::int64_t lag = lag_for(region, *only_inner_loop(*rows));
      const Verdict verdict = may_stagger(region, dependences, *rows, scope, lag);
      if (!verdict) {
        context.refused(stmt.location, fmt::format("the {} loop runs one row at a time: {}", name,
                                                   *verdict.refusal));
        continue;
      }
      context.applied(
          stmt.location,
          fmt::format("the {} loop runs {} rows at once, each {} points behind the last", name,
                      staggered_rows, lag));
      region.assumptions.add(verdict.assumptions);
      stmt = staggered(region, stmt, lag);
    }
  });
}

const bool stagger_rows_added =
    add_pass({"StaggerRows",
              "Runs several rows of an in-place sweep at once, each a few points behind the last",
              Stage::Oir,
              {{"most_operations", 100, 0, 100000, "The most operations at a point", {0}}},
              run_stagger_rows});

}  // namespace
}  // namespace stencilcc::passes
