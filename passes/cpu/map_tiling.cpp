// Tiles the middle loop of a 3-D stencil, so that the planes that it reuses stay in the cache.
//
//   for (k ...)                              for (j_tile ...)
//     for (j ...)                              for (k ...)
//       for (i ...)                    =>        for (j in tile)
//         b[k, j, i] = a[k - 1, j, i] ...          for (i ...) ...
//
// Legal when both outer loops are parallel. The contiguous axis is left whole: short rows cost more
// than tiles gain.

#include <fmt/format.h>

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

void run_tile_planes(Region& region, Context& context) {
  Dependences dependences(region);
  Model& model = dependences.model();
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, std::vector<Header> team) {
    Loop& outer = *stmt.as<Loop>();
    Loop* middle = only_inner_loop(outer);
    const Loop* row = middle ? only_inner_loop(*middle) : nullptr;
    if (!row || has_loop(row->body) || !has_plain_header(model, outer) ||
        !has_plain_header(model, *middle) || constant_value(middle->step) != 1 ||
        header_mentions(*middle, outer.counter))
      return false;
    const Polynomial row_length = for_all_rims(Polynomial(trip_count(header(*row))));
    if (!model.is_stable(row_length.expr(wide_type()))) return false;
    const Scope between = inside(scope, stmt);
    const std::vector<Access> all = accesses(region, outer.body, between);
    const std::int64_t planes = planes_in_use(all, outer.counter);
    if (planes == 0) return false;
    Verdict verdict = dependences.is_parallel(outer, scope);
    verdict &= dependences.is_parallel(*middle, between);
    if (!verdict) return false;

    const std::string name = region[middle->counter].name;
    context.applied(
        stmt.location,
        fmt::format("the {} loop is cut into tiles, so that {} planes stay in the cache", name,
                    planes));
    region.assumptions.add(verdict.assumptions);
    team.push_back(header(outer));
    const std::int64_t fixed = context.option("rows");
    // The cache is measured in doubles.
    const bool is_narrow = std::ranges::all_of(all, [&](const Access& access) {
      return access.index.empty() || region[access.symbol].type.bits <= 32;
    });
    const std::int64_t rows = is_narrow ? (planes + 1) / 2 : planes;
    const Expr size = fixed > 0 ? integer(fixed, wide_type())
                                : tile_size(model, header(*middle), scope, team, 8,
                                            cache_holds(row_length * rows));
    Stmt tiles = strip_mine(region, std::move(outer.body[0]), "tile");
    Loop& tile_loop = *tiles.as<Loop>();
    region[tile_loop.step->symbol].definition = size;
    outer.body = std::move(tile_loop.body);
    add_note(tile_loop, fmt::format("tiled along {}", name));
    tiles.location = stmt.location;
    std::swap(tiles.comment, stmt.comment);
    tile_loop.body = {std::move(stmt)};
    stmt = std::move(tiles);
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

const bool tile_planes_added = add_pass({"MapTiling",
                                         "Tiles the middle loop of stencils that reuse planes",
                                         Stage::Oir,
                                         {{"rows",
                                           0,
                                           0,
                                           1 << 20,
                                           "Rows in a tile; 0 fits them to the cache at run time",
                                           {8, 16, 32, 64}}},
                                         run_tile_planes});

}  // namespace
}  // namespace stencilcc::passes
