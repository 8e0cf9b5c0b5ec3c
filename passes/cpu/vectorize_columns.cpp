// Moves a parallel loop along the contiguous axis inside the loops in its body.
//
//   for (i ...) {                       for (i_tile ...) {
//     double sum = 0;                     for (i in tile) sum[i - i_tile] = 0;
//     for (k ...) sum += a[k, i];   =>    for (k ...)
//     out[i] = sum;                         for (i in tile) sum[i - i_tile] += a[k, i];
//   }                                     for (i in tile) out[i] = sum[i - i_tile];
//                                       }
//
// Legal when the loop is parallel and the inner loops' bounds do not depend on it. What one column
// carries from part to part gets an axis for the tile, whose width is chosen to fit the cache.
// Where the rows of a level lie side by side, the loop over them moves in too, so that a slab may
// take several.

#include <fmt/format.h>

#include <array>
#include <utility>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/columns.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool pays(const Region& region, const Loop& loop, const Scope& scope) {
  int votes = 0;
  bool contiguous = false;
  const Scope body = inside(scope, header(loop));
  for (const Access& access : accesses(region, loop.body, body)) {
    const std::vector<Header> inner = loops(access.scope, body);
    // What the inner loop does not move along, it can keep in a register.
    if (inner.empty() || !last_axis_with(access, inner.back().counter)) continue;
    contiguous = contiguous || is_contiguous(access, loop.counter);
    votes += (is_contiguous(access, loop.counter) ? 1 : 0) -
             (is_contiguous(access, inner.back().counter) ? 1 : 0);
  }
  return contiguous && votes >= 0;
}

// Whether no loop's bounds and no branch around a loop depend on the row.
bool are_rows_alike(const Loop& rows) {
  bool alike = true;
  visit(rows.body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<Loop>()) alike = alike && !header_mentions(*loop, rows.counter);
    if (const auto* branch = stmt.as<If>(); branch && has_loop({&stmt, 1}))
      alike = alike && !mentions(branch->condition, rows.counter);
  });
  return alike;
}

bool suits_slabs(Dependences& dependences, const Loop& loop, const Scope& scope) {
  return has_plain_header(dependences.model(), loop) && std::abs(*constant_value(loop.step)) == 1 &&
         !is_short(loop) && dependences.is_parallel(loop, scope);
}

// The bytes from one level of a column to the next, if the rows lie side by side within a level.
std::optional<Expr> level_bytes(const Region& region, const Loop& rows, const Scope& scope) {
  const Loop& columns = *only_inner_loop(rows);
  const Scope body = inside(inside(scope, header(rows)), header(columns));
  for (const Access& access : accesses(region, columns.body, body)) {
    const std::vector<Header> inner = loops(access.scope, body);
    const Symbol& field = region[access.symbol];
    if (inner.empty() || field.role != Role::External || !is_contiguous(access, columns.counter))
      continue;
    const auto levels = last_axis_with(access, inner.back().counter);
    if (levels && *levels + 2 < access.index.size() &&
        last_axis_with(access, rows.counter) == access.index.size() - 2)
      return (Polynomial(*field.axes[*levels].stride) * (field.type.bits / 8)).expr(wide_type());
  }
  return std::nullopt;
}

// Turns the loop into one over tiles, and takes its body out.
std::pair<SlabAxis, Block> cut_into_tiles(Region& region, Stmt& stmt) {
  Loop& loop = *stmt.as<Loop>();
  if (runs_backward(loop.step)) {
    loop.bound = offset_by(std::exchange(loop.first, loop.bound), 1);
    loop.step = integer(1);
  }
  stmt = strip_mine(region, std::move(stmt), "tile");
  Loop& tiles = *stmt.as<Loop>();
  Loop part = std::move(*std::exchange(tiles.body, {})[0].as<Loop>());
  SlabAxis axis{header(part), region.read(tiles.counter), tiles.step};
  return {std::move(axis), std::move(part.body)};
}

// Beside the private arrays, a few rows of the fields should stay in the cache.
constexpr std::int64_t field_rows = 16;
constexpr std::int64_t least_columns = 64;

void sink_row(Region& region, Model& model, Stmt& stmt, const Scope& scope,
              const std::vector<Header>& team) {
  const Header whole = header(*stmt.as<Loop>());
  auto [columns, body] = cut_into_tiles(region, stmt);
  Sunk sunk = sink(region, model, {&columns, 1}, std::move(body));
  stmt.as<Loop>()->body = std::move(sunk.body);
  add_note(*stmt.as<Loop>(), "columns run side by side along " + region[whole.counter].name);
  region[columns.width->symbol].definition = tile_size(
      model, whole, scope, team, least_columns, cache_holds(sunk.elements_per_column + field_rows));
}

void sink_rows(Region& region, Model& model, Stmt& stmt, const Scope& scope,
               const Expr& level_bytes) {
  const Header all_rows = header(*stmt.as<Loop>());
  const Header all_columns = header(*only_inner_loop(*stmt.as<Loop>()));
  auto [columns, body] = cut_into_tiles(region, stmt.as<Loop>()->body[0]);
  auto [rows, tiles] = cut_into_tiles(region, stmt);
  Sunk sunk = sink(region, model, std::array{rows, columns}, std::move(body));
  tiles[0].as<Loop>()->body = std::move(sunk.body);
  add_note(*tiles[0].as<Loop>(),
           "columns run side by side along " + region[all_columns.counter].name);
  stmt.as<Loop>()->body = std::move(tiles);

  const Expr elements = (sunk.elements_per_column + field_rows).expr(wide_type());
  const auto count = [&](const Header& loop) {
    return upper_bound(model, scope, trip_count(loop)).value_or(integer(least_columns));
  };
  const auto define = [&](const SlabAxis& axis, Intrinsic function, const Expr& other) {
    Symbol& size = region[axis.width->symbol];
    size.name = "n" + region[axis.loop.counter].name + "_slab";
    size.definition = call(function, wide_type(), {count(all_rows), other, elements, level_bytes});
  };
  define(columns, Intrinsic::SlabColumns, count(all_columns));
  define(rows, Intrinsic::SlabRows, columns.width);
}

void run_vectorize_columns(Region& region, Context& context) {
  Dependences dependences(region);
  const auto is_wanted = [&](const Loop& loop, const Scope& scope) {
    return pays(region, loop, scope) && suits_slabs(dependences, loop, scope);
  };
  const auto grant = [&](const Stmt& stmt, const Verdict& verdict) {
    context.applied(stmt.location,
                    fmt::format("the {} loop is cut into tiles and moved innermost, so that "
                                "columns run side by side",
                                region[stmt.as<Loop>()->counter].name));
    region.assumptions.add(verdict.assumptions);
  };
  const auto takes_rows = [&](Stmt& stmt, const Scope& scope) {
    const Loop& rows = *stmt.as<Loop>();
    const Loop* columns = only_inner_loop(rows);
    const auto bytes = columns ? level_bytes(region, rows, scope) : std::nullopt;
    const Scope row = inside(scope, stmt);
    if (!bytes || !are_rows_alike(rows) || !is_wanted(*columns, row) ||
        !suits_slabs(dependences, rows, scope))
      return false;
    Verdict verdict = may_sink(dependences, *columns, row);
    verdict &= may_sink(dependences, rows, scope);
    if (!verdict) return false;
    grant(rows.body[0], verdict);
    sink_rows(region, dependences.model(), stmt, scope, *bytes);
    return true;
  };
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
    if (takes_rows(stmt, scope)) return true;
    const Loop& loop = *stmt.as<Loop>();
    if (!is_wanted(loop, scope)) return false;
    const Verdict verdict = may_sink(dependences, loop, scope);
    if (!verdict) {
      context.refused(stmt.location, fmt::format("the {} loop stays outside its inner loops: {}",
                                                 region[loop.counter].name, *verdict.refusal));
      return false;
    }
    grant(stmt, verdict);
    sink_row(region, dependences.model(), stmt, scope, team);
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

const bool vectorize_columns_added =
    add_pass({"VectorizeColumns",
              "Runs the sweeps of neighbouring columns side by side, in tiles",
              Stage::Oir,
              {},
              run_vectorize_columns});

}  // namespace
}  // namespace stencilcc::passes
