// Computes a costly value once for each point of a tile, in shared memory, where its neighbours
// would each compute it again.
//
//   for (j ...)  over the grid              for (j_tile ...)  for (i_tile ...)  over blocks {
//     for (i ...)  over the grid {            shared double f_tile[8][33];
//       const double f = f(j, i);             for (j, i in the tile and its halo)  over threads
//       const double f_ip1 = f(j, i + 1);  =>   f_tile[j, i] = f(j, i);
//       out[j, i] = f_ip1 - f;                barrier
//     }                                       for (j, i in the tile)  over threads
//                                               out[j, i] = f_tile[j, i + 1] - f_tile[j, i];
//                                             barrier
//                                           }
//
// Legal when the loops store to nothing that the value reads. Only points that the source computes
// are filled, so the corners of the halo read nothing that it would not.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gpu/launches.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"
#include "passes/schedule/tile_reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class Tiler {
 public:
  // Both loops are cut already, and the statement is the loop over a tile's rows.
  Tiler(Region& region, Stmt tile)
      : region_(&region),
        tile_(std::move(tile)),
        rows_(*tile_.as<Loop>()),
        columns_(*only_inner_loop(rows_)) {}

  void add(const Formula& formula, std::int64_t tile_rows) {
    const Symbol& value = (*region_)[formula.centre];
    const SymbolId array =
        add_buffer(*region_, value.name + "_tile", value.type,
                   {integer(formula.rows(tile_rows)), integer(formula.columns())});
    (*region_)[array].storage = Storage::Shared;
    (*region_)[array].nested = true;
    const auto slot = [&](std::int64_t row, std::int64_t column) {
      const auto index = [&](const Loop& loop, std::int64_t offset) {
        return (Polynomial(region_->read(loop.counter)) - Polynomial(loop.first) + offset).expr();
      };
      return region_->read(array, {index(rows_, row - formula.reach.top),
                                   index(columns_, column - formula.reach.left)});
    };
    for (const Sample& sample : formula.samples)
      loads_[sample.name] = slot(sample.row, sample.column);

    Expr is_needed = boolean(false);
    for (const Reach& part : formula.rectangles()) {
      const auto holds = [&](const Loop& loop, std::int64_t before, std::int64_t after) {
        return within(region_->read(loop.counter), widened(loop, before, after));
      };
      is_needed = either(is_needed, both(holds(rows_, part.top, part.bottom),
                                         holds(columns_, part.left, part.right)));
    }
    const Stmt store = {Assign{slot(0, 0), region_->read(formula.centre)}, tile_.location};
    const Stmt point = {If{is_needed, with_definitions(*region_, columns_.body, {store}), {}},
                        tile_.location};
    const Stmt row = over(columns_, formula.reach.left, formula.reach.right, point);
    fills_.push_back({Declare{array, std::nullopt}, tile_.location});
    fills_.push_back(
        clone(*region_, {over(rows_, formula.reach.top, formula.reach.bottom, row)})[0]);
  }

  Block finish() {
    only_inner_loop(*tile_.as<Loop>())->body = with_values(*region_, columns_.body, loads_);
    fills_.insert(fills_.end(), {{Barrier{}}, tile_, {Barrier{}}});
    return std::move(fills_);
  }

 private:
  static Header widened(const Loop& loop, std::int64_t before, std::int64_t after) {
    return {loop.counter, offset_by(loop.first, before), offset_by(loop.bound, after), loop.step};
  }

  [[nodiscard]] Stmt over(const Loop& loop, std::int64_t before, std::int64_t after,
                          const Stmt& body) const {
    const Header wider = widened(loop, before, after);
    return {Loop{wider.counter, wider.first, wider.bound, wider.step, {body}, false, loop.schedule},
            tile_.location};
  }

  Region* region_;
  Stmt tile_;
  Loop rows_;
  Loop columns_;
  Block fills_;
  Substitution loads_;
};

// Spreads the loop's tiles over blocks. Returns the loop within one, spread over its threads.
Stmt cut(Region& region, Stmt& loop, std::int64_t size) {
  Schedule schedule = loop.as<Loop>()->schedule;
  loop.as<Loop>()->schedule.spread = GpuMapping::Threads;
  loop = strip_mine(region, std::move(loop), "tile", size);
  schedule.spread = GpuMapping::Blocks;
  loop.as<Loop>()->schedule = schedule;
  return std::move(loop.as<Loop>()->body[0]);
}

void tile(Region& region, Model& model, const PlacedLoop& rows, const std::vector<Formula>& chosen,
          std::int64_t tile_rows) {
  Stmt tile = cut(region, *rows.stmt, tile_rows);
  Stmt& tiles = rows.loop().body[0] = std::move(tile.as<Loop>()->body[0]);
  tile.as<Loop>()->body[0] = cut(region, tiles, tile_columns);
  Tiler tiler(region, std::move(tile));
  for (const Formula& formula : chosen) tiler.add(formula, tile_rows);
  Block& body = tiles.as<Loop>()->body = tiler.finish();
  simplify(model, body, inside(inside(rows.scope, *rows.stmt), tiles));
}

void run_shared_tiles(Region& region, Context& context) {
  Dependences dependences(region);
  Model& model = dependences.model();
  for_each_launch(region.body, nullptr, [&](Launch& launch, const Scope& scope) {
    const std::vector<PlacedLoop> loops = spread_loops(launch.body, scope);
    if (loops.size() < 2) return;
    const PlacedLoop& rows = loops[loops.size() - 2];
    const Loop& columns = loops.back().loop();
    if (columns.schedule.spread != GpuMapping::Grid || columns.schedule.axis != 0 ||
        rows.loop().schedule.axis != 1 || !suits_line_buffers(model, rows.loop()) ||
        !has_signed_header(region, rows.loop()) || !has_signed_header(region, columns))
      return;
    const std::int64_t tile_rows = std::int64_t{launch.block[0]} * launch.block[1] / tile_columns;
    const auto chosen =
        plan_tile_reuse(region, rows.loop(), tile_rows, context.option("least_saving")).chosen;
    if (chosen.empty()) return;
    std::vector<SymbolId> centres;
    std::vector<std::string> names;
    for (const Formula& formula : chosen) {
      centres.push_back(formula.centre);
      names.push_back(region[formula.centre].name);
    }
    const std::string note = fmt::format("tiles of {} in shared memory", fmt::join(names, ", "));
    const Verdict verdict = inputs_are_unchanged(dependences, columns.body, centres);
    if (!verdict) {
      context.refused(rows.stmt->location, fmt::format("no {}: {}", note, *verdict.refusal));
      return;
    }
    context.applied(rows.stmt->location, note + " spare their neighbours the work");
    region.assumptions.add(verdict.assumptions);
    add_note(rows.loop(), note);
    launch.block = {tile_columns, static_cast<int>(tile_rows), 1};
    if (loops.size() > 2) loops[0].loop().schedule.spread = GpuMapping::Blocks;
    tile(region, model, rows, chosen, tile_rows);
  });
}

const bool shared_tiles_added = add_pass({"SharedTiles",
                                          "Keeps a tile of a costly derived field in shared memory",
                                          Stage::Oir,
                                          {{"least_saving", default_tile_saving, 0, 1000000,
                                            "Operations a point that a tile must save"}},
                                          run_shared_tiles,
                                          true,
                                          {Platform::Device},
                                          false,
                                          {"MapToGrid"}});

}  // namespace
}  // namespace stencilcc::passes
