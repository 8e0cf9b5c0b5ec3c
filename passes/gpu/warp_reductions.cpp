//   for (j ...)                 launch {
//     for (i ...)                 for (j ...)
//       s += a[j, i];     =>        for (i_tile ...)  over warps {
//                                     double s_part = 0;
//                                     for (i in tile)  over lanes  s_part += a[j, i];
//                                     s_parts[tile] = the lanes' s_part, folded in order;
//                                   }
//                               } after { s = s and all of s_parts, folded in order; }
//
// The tiles depend on the loops' lengths alone, so every run and every GPU gives the same bits.
//
// A floating minimum or maximum depends on the order of its terms. So its warp goes through a tile
// in rounds of one point for each lane, and `fold_round` keeps what matters of their order.

#include "passes/gpu/warp_reductions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/calls.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t points_for_each_lane = 16;

// Which of two zeros, or of a NaN and a number, is the result depends on their order.
bool keeps_order(const Reduction& reduction, const Type& type) {
  return type.kind == Kind::Floating && (reduction.op == Op::Min || reduction.op == Op::Max);
}

// The class in the run-time header that combines two results.
std::string operation(const Reduction& reduction, const Type& type) {
  static const std::map<Op, std::string> names = {
      {Op::Add, "sum"},      {Op::Multiply, "product"}, {Op::BitAnd, "bit_and"},
      {Op::BitOr, "bit_or"}, {Op::BitXor, "bit_xor"},   {Op::Min, "least"},
      {Op::Max, "greatest"}};
  std::string name = "stencilcc::" + names.at(reduction.op);
  if (!keeps_order(reduction, type)) return name;
  const char* on_nan = reduction.on_nan == OnNan::Keeps   ? "keeps"
                       : reduction.on_nan == OnNan::Takes ? "takes"
                                                          : "ignores";
  return fmt::format("{}_number<stencilcc::{}_nan, stencilcc::{}_of_equals>", name, on_nan,
                     reduction.last_of_equals ? "last" : "first");
}

// How many iterations come before the current one.
Expr ordinal(const Region& region, const Loop& loop) {
  const std::int64_t step = *constant_value(loop.step);
  const Polynomial distance =
      (Polynomial(region.read(loop.counter)) - Polynomial(loop.first)) * (step > 0 ? 1 : -1);
  const Expr wide = distance.expr(wide_type());
  return std::abs(step) == 1 ? wide : binary(Op::Divide, wide, integer(std::abs(step)));
}

// Makes the loop count its iterations from zero.
void count_from_zero(Region& region, Loop& loop, Location location) {
  const Symbol& old = region[loop.counter];
  const SymbolId number =
      region.add({.name = old.name + "_number", .type = wide_type(), .role = Role::Counter});
  const SymbolId value = region.add({.name = old.name, .type = old.type});
  const Polynomial position =
      Polynomial(loop.first) + Polynomial(region.read(number)) * *constant_value(loop.step);
  rename(loop.body, {{loop.counter, value}});
  loop.body.insert(loop.body.begin(),
                   {Declare{value, convert(position.expr(wide_type()), old.type)}, location});
  loop.bound = trip_count(header(loop));
  loop.counter = number;
  loop.first = integer(0);
  loop.step = integer(1);
}

// The tiles of all the loops, in the source's order.
struct Tiles {
  Expr position;
  Expr count;
  Expr most;  // On entry.
};

Tiles number_tiles(const Region& region, Model& model, const std::vector<PlacedLoop>& loops,
                   const Expr& most_in_row) {
  std::optional<Tiles> all;
  const auto times = [](const Expr& a, const Expr& b) { return binary(Op::Multiply, a, b); };
  const auto at_least_zero = [](const Expr& value) { return binary(Op::Max, value, integer(0)); };
  for (const PlacedLoop& level : loops) {
    const Expr trips = trip_count(header(level.loop()));
    const Expr most =
        &level == &loops.back() ? most_in_row : *upper_bound(model, level.scope, trips);
    const Tiles own{ordinal(region, level.loop()), at_least_zero(trips), at_least_zero(most)};
    all = all ? Tiles{binary(Op::Add, times(all->position, trips), own.position),
                      times(all->count, own.count), times(all->most, own.most)}
              : own;
  }
  return *all;
}

// Gives each point of the round a result of its own, and folds that into the lane's.
PartialResult fold_by_rounds(Region& region, SymbolId scalar, const Reduction& reduction,
                             const std::string& how, Block& round) {
  const Location location = round.back().location;
  const PartialResult point(region, scalar, reduction, round);
  Block no_updates;
  PartialResult lane(region, scalar, reduction, no_updates);
  std::vector<Expr> values;
  std::vector<Expr> arguments;
  for (const Declare& variable : point.variables()) {
    region[variable.symbol].name = region[scalar].name + (values.empty() ? "_here" : "_seen_here");
    round.insert(round.begin(), {variable, location});
    const Expr held = region.read(lane.variables()[values.size()].symbol);
    values.push_back(region.read(variable.symbol));
    arguments.insert(arguments.end(), {slice(held, 0), values.back()});
  }
  Block effects = {point.fold(values, location)};
  rename(effects, {{scalar, lane.variables()[0].symbol}});
  if (values.size() > 1) {
    const Expr seen = region.read(lane.variables()[1].symbol);
    effects.push_back({Assign{seen, binary(Op::BitOr, seen, values[1])}, location});
  }
  round.push_back(
      {Call{call("stencilcc::fold_round<" + how + ">", int_type(), arguments), effects}, location});
  return lane;
}

}  // namespace

Block reduce_by_warps(Region& region, Model& model, Launch& launch,
                      const std::vector<PlacedLoop>& loops,
                      const std::map<SymbolId, Reduction>& reductions) {
  const PlacedLoop& row = loops.back();
  const bool is_ordered = std::ranges::any_of(reductions, [&](const auto& entry) {
    return keeps_order(entry.second, region[entry.first].type);
  });
  const std::int64_t width = warp_threads * points_for_each_lane;
  const Expr longest = *upper_bound(model, row.scope, trip_count(header(row.loop())));
  const Location location = row.stmt->location;
  if (constant_value(row.loop().step) != 1) count_from_zero(region, row.loop(), location);
  row.loop().schedule.spread = GpuMapping::Lanes;
  row.loop().promised = false;
  *row.stmt = strip_mine(region, std::move(*row.stmt), "tile", width);
  row.loop().schedule.spread = GpuMapping::Warps;
  Block* round = nullptr;
  if (is_ordered) {
    Stmt& tile = row.loop().body[0];
    tile = strip_mine(region, std::move(tile), "round", warp_threads);
    tile.as<Loop>()->promised = false;
    round = &tile.as<Loop>()->body;
  }
  const Tiles tiles =
      number_tiles(region, model, loops, trip_count({{}, integer(0), longest, integer(width)}));

  Block declarations;
  Block before;
  Block after;
  for (const auto& [scalar, reduction] : reductions) {
    const std::string how = operation(reduction, region[scalar].type);
    const PartialResult part = keeps_order(reduction, region[scalar].type)
                                   ? fold_by_rounds(region, scalar, reduction, how, *round)
                                   : PartialResult(region, scalar, reduction, row.loop().body);
    const SymbolId tile = region.add({.name = "tile", .type = wide_type(), .role = Role::Counter});
    std::vector<Expr> of_warp;
    std::vector<Expr> of_all = {slice(region.read(scalar), 0), tiles.count};
    std::vector<Expr> kept;
    Block stores;
    for (const Declare& variable : part.variables()) {
      const Expr value = region.read(variable.symbol);
      const SymbolId parts =
          add_buffer(region, region[variable.symbol].name + "s", value->type, {tiles.most});
      const Expr slot = region.read(parts, {tiles.position});
      declarations.push_back({Declare{parts, std::nullopt}, location});
      before.push_back({variable, location});
      stores.push_back({Assign{slot, value}, location});
      of_warp.insert(of_warp.end(), {slice(slot, 0), value});
      of_all.push_back(slice(region.read(parts, {integer(0)}), 0));
      kept.push_back(region.read(parts, {region.read(tile)}));
    }
    after.push_back(
        {Call{call("stencilcc::fold_warp<" + how + ">", int_type(), of_warp), stores}, location});
    const Loop in_order{tile, integer(0), tiles.count, integer(1), {part.fold(kept, location)}};
    launch.after.push_back(
        {Call{call("stencilcc::fold<" + how + ">", int_type(), of_all), {{in_order, location}}},
         location});
  }
  Block& body = row.loop().body;
  body.insert(body.begin(), before.begin(), before.end());
  body.insert(body.end(), after.begin(), after.end());
  return declarations;
}

}  // namespace stencilcc::passes
