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

#include <fmt/format.h>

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

void sink_in_tiles(Region& region, Model& model, Stmt& stmt, const Scope& scope,
                   const std::vector<Header>& team) {
  Loop& loop = *stmt.as<Loop>();
  if (runs_backward(loop.step)) {
    loop.bound = offset_by(std::exchange(loop.first, loop.bound), 1);
    loop.step = integer(1);
  }
  const Header whole = header(loop);
  const std::string name = region[loop.counter].name;
  stmt = strip_mine(region, std::move(stmt), "tile");
  Loop& tiles = *stmt.as<Loop>();
  Sunk sunk = sink(region, model, std::move(*tiles.body[0].as<Loop>()), region.read(tiles.counter),
                   tiles.step);
  tiles.body = std::move(sunk.body);
  add_note(tiles, fmt::format("columns run side by side along {}", name));
  // Beside the private arrays, a few rows of the fields should stay in the cache.
  constexpr std::int64_t field_rows = 16;
  region[tiles.step->symbol].definition =
      tile_size(model, whole, scope, team, 64, cache_holds(sunk.elements_per_column + field_rows));
}

void run_vectorize_columns(Region& region, Context& context) {
  Dependences dependences(region);
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
    const Loop& loop = *stmt.as<Loop>();
    if (!has_plain_header(dependences.model(), loop) || std::abs(*constant_value(loop.step)) != 1 ||
        is_short(loop) || !pays(region, loop, scope) || !dependences.is_parallel(loop, scope))
      return false;
    const std::string name = region[loop.counter].name;
    const Verdict verdict = may_sink(dependences, loop, scope);
    if (!verdict) {
      context.refused(stmt.location, fmt::format("the {} loop stays outside its inner loops: {}",
                                                 name, *verdict.refusal));
      return false;
    }
    context.applied(
        stmt.location,
        fmt::format("the {} loop is cut into tiles and moved innermost, so that columns "
                    "run side by side",
                    name));
    region.assumptions.add(verdict.assumptions);
    sink_in_tiles(region, dependences.model(), stmt, scope, team);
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
