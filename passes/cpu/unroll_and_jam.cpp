// Runs the recurrences of a few independent rows in one loop, so that each fills the others' waits.
//
//   for (j ...) {                       for (j_group ...; j_group += 4) {
//     double sum = 0;                     double sum[4];
//     for (i ...)                         for (j in group) sum[j - j_group] = 0;
//       sum += a[j, i] * x[i];     =>     for (i ...)
//     y[j] = sum;                           for (j in group) sum[j - j_group] += a[j, i] * x[i];
//   }                                     for (j in group) y[j] = sum[j - j_group];
//                                       }
//
// The loops over a group have a fixed length, so a compiler writes them out and keeps `sum` in
// registers. A last group that is not whole runs as it did.
//
// Legal when the rows' loop is parallel and the inner loops' bounds do not depend on it.
//
// In a tile in time, where the loads set the pace, it also pairs the rows of a light 2-D stencil
// (rewrites/row_pairs.h).

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/columns.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/row_pairs.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// As into ghost cells, which has no arithmetic to wait for.
bool only_copies_within_fields(const Loop& loop) {
  return std::ranges::all_of(loop.body, [](const Stmt& stmt) {
    const auto* store = stmt.as<Assign>();
    if (!store) return false;
    const Expr& value = store->value->op == Op::Negate ? store->value->operands[0] : store->value;
    return value->op == Op::Read && value->symbol == store->target->symbol;
  });
}

// A jammed loop is no longer vectorised along the row, so the recurrences must be much of the work.
// A long body has enough to do while it waits.
bool pays(Dependences& dependences, Loop& rows, const Scope& scope, std::int64_t most_operations) {
  // A rank's share of a reduction is better found in vectors along the row.
  if (std::ranges::any_of(rows.body, [](const Stmt& stmt) { return stmt.as<Contribute>(); }))
    return false;
  std::int64_t all = 0;
  std::int64_t waiting = 0;
  outermost_first(rows.body, inside(scope, header(rows)), [&](Block& block, const Scope& where) {
    for (const Stmt& stmt : block) {
      const auto* row = stmt.as<Loop>();
      if (!row) continue;
      const std::int64_t own = cost(row->body);
      all += own;
      if (own <= most_operations && !only_copies_within_fields(*row) &&
          is_recurrence(dependences, *row, where))
        waiting += own;
    }
  });
  return waiting > 0 && 3 * waiting >= all;
}

Stmt jammed(Region& region, const Model& model, Stmt nest, std::int64_t count) {
  Loop& rows = *nest.as<Loop>();
  const Polynomial group = add_counter(region, region[rows.counter].name + "_group");
  Loop groups{*group.as_symbol(), std::exchange(rows.first, wide(group)), rows.bound,
              integer(count)};
  groups.promised = true;  // Proved of the rows, and harder to prove of the groups.
  groups.merged = std::exchange(rows.merged, {});
  groups.notes = std::exchange(rows.notes, {});
  add_note(groups, fmt::format("{} rows at once", count));
  Stmt result = {{}, nest.location, std::exchange(nest.comment, {})};

  Loop whole = *clone(region, {nest})[0].as<Loop>();
  whole.bound = wide(group + count);
  const Expr is_whole = binary(Op::LessEqual, whole.bound, rows.bound);
  const std::array<SlabAxis, 1> slab = {{{header(whole), wide(group), integer(count)}}};
  Block together = sink(region, model, slab, std::move(whole.body)).body;
  rows.bound = binary(Op::Min, wide(group + count), rows.bound);
  groups.body = {{If{is_whole, std::move(together), {std::move(nest)}}}};
  result.node = std::move(groups);
  return result;
}

bool suits_pairs(const Region& region, const Loop& rows, const Scope& scope) {
  constexpr std::int64_t most_operations = 24;
  const auto is_block_of_steps = [&](const Header& loop) {
    const auto size = Polynomial(loop.step).as_symbol();
    return size && region[*size].definition.value_or(Expr())->intrinsic == Intrinsic::Steps;
  };
  // The tiles have marked the loops that they proved parallel.
  const Loop* row = only_inner_loop(rows);
  return row && rows.promised && row->promised && suits_vectors(region, *row) &&
         constant_value(rows.step) == 1 && constant_value(row->step) == 1 &&
         any(rows.bound,
             [](const Expr& part) { return part->intrinsic == Intrinsic::TileBound; }) &&
         !header_mentions(*row, rows.counter) &&
         std::ranges::any_of(loops(scope), is_block_of_steps) &&
         cost(row->body) <= most_operations && loads_shared_by_rows(region, rows) >= 2;
}

void pair_rows(Region& region, Context& context) {
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* rows = block[n].as<Loop>();
      if (!rows || !suits_pairs(region, *rows, scope)) continue;
      context.applied(block[n].location,
                      fmt::format("the {} loop is unrolled and jammed, 2 rows at once",
                                  region[rows->counter].name));
      replace(block, n, in_pairs_of_rows(region, std::move(block[n])));
    }
  });
}

void run_unroll_and_jam(Region& region, Context& context) {
  const std::int64_t count = context.option("rows");
  if (count == 1) return;
  pair_rows(region, context);
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block) {
      auto* rows = stmt.as<Loop>();
      if (!rows || loop_depth(rows->body) != 1 || constant_value(rows->step) != 1 ||
          !has_plain_header(dependences.model(), *rows) || !has_signed_header(region, *rows) ||
          is_short(*rows) || !dependences.is_parallel(*rows, scope) ||
          !pays(dependences, *rows, scope, context.option("most_operations")))
        continue;
      const std::string name = region[rows->counter].name;
      const Verdict verdict = may_sink(dependences, *rows, scope);
      if (!verdict) {
        context.refused(stmt.location, fmt::format("the {} loop runs one row at a time: {}", name,
                                                   *verdict.refusal));
        continue;
      }
      context.applied(
          stmt.location,
          fmt::format("the {} loop is unrolled and jammed, {} rows at once", name, count));
      region.assumptions.add(verdict.assumptions);
      stmt = jammed(region, dependences.model(), std::move(stmt), count);
    }
  });
}

const bool unroll_and_jam_added = add_pass(
    {"UnrollAndJam",
     "Runs the recurrences of a few independent rows in one loop, or two rows of a tile in time",
     Stage::Oir,
     {{"rows", 4, 1, 8, "Rows at once", {1, 2, 8}},
      {"most_operations", 100, 0, 100000, "The most operations in a recurrence"}},
     run_unroll_and_jam});

}  // namespace
}  // namespace stencilcc::passes
