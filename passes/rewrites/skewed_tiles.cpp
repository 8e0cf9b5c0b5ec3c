#include "passes/rewrites/skewed_tiles.h"

#include <algorithm>
#include <utility>

namespace stencilcc::passes {
using namespace ir;
namespace {

Window up_to(Intrinsic count, const Expr& of) { return {wide(0), call(count, wide_type(), {of})}; }

Stmt define(const Expr& name, Intrinsic function, std::vector<Expr> arguments) {
  return {Declare{name->symbol, call(function, name->type, std::move(arguments))}};
}

}  // namespace

Expr runtime_axis(const SweptAxis& axis) {
  if (axis.margin == 0) return call(Intrinsic::OpenAxis, axis_type(), {axis.first, axis.bound});
  return call(Intrinsic::PeriodicAxis, axis_type(), {axis.first, axis.bound, integer(axis.margin)});
}

SkewedTiles::SkewedTiles(Region& region, const SweepPlan& plan, const std::string& name,
                         const Expr& tiling)
    : region_(&region),
      plan_(&plan),
      tiling_(region.read(region.add({.name = name + "_tiles",
                                      .type = tiling->type,
                                      .role = Role::Setting,
                                      .definition = tiling}))),
      at_front_(add_tile("at")) {}

Expr SkewedTiles::add_tile(const std::string& name) const {
  return region_->read(region_->add({.name = name, .type = tile_type()}));
}

Polynomial SkewedTiles::add_ordered_counter(const std::string& name) const {
  Polynomial counter = add_counter(*region_, name);
  (*region_)[*counter.as_symbol()].wish.run = ScheduleRequest::For::Order;
  return counter;
}

std::vector<Window> SkewedTiles::windows(const Expr& tile, const Polynomial& lag) const {
  std::vector<Window> result;
  for (std::int64_t axis = 0; axis < std::ssize(plan_->axes); ++axis) {
    const std::vector<Expr> arguments = {tile, integer(axis), wide(lag)};
    result.push_back({call(Intrinsic::TileFirst, wide_type(), arguments),
                      call(Intrinsic::TileBound, wide_type(), arguments)});
  }
  return result;
}

Block SkewedTiles::step(Dependences& dependences, const Scope& scope, const Expr& first_lag) const {
  const auto hold = [&](Stmt sweep, const Polynomial& lag) {
    if (std::ranges::none_of(plan_->axes, [](const SweptAxis& axis) { return axis.margin > 0; }))
      return clipped(dependences.model(), *plan_, std::move(sweep), scope, windows(at_front_, lag));
    const Polynomial side = add_ordered_counter("side");
    const Expr own = add_tile("at_side");
    return loop_over(
        side, up_to(Intrinsic::Sides, at_front_), 1,
        {define(own, Intrinsic::AtSide, {at_front_, wide(side), wide(lag)}),
         clipped(dependences.model(), *plan_, std::move(sweep), scope, windows(own, lag))});
  };
  return lagged_step(*region_, dependences, *plan_, scope, first_lag, hold);
}

Stmt SkewedTiles::around(Block at_front, std::optional<Expr> worthwhile) const {
  const Polynomial round = add_ordered_counter("round");
  const Polynomial part = add_counter(*region_, "tile");
  const Polynomial front = add_ordered_counter("front");
  const Expr tile = add_tile("shape");
  at_front.insert(at_front.begin(), define(at_front_, Intrinsic::AtFront, {tile, wide(front)}));
  Stmt parts =
      loop_over(part, up_to(Intrinsic::Parts, tiling_), 1,
                {define(tile, Intrinsic::TileOf, {tiling_, wide(round), wide(part)}),
                 loop_over(front, up_to(Intrinsic::Fronts, tile), 1, std::move(at_front))});
  parts.as<Loop>()->schedule.threads = true;
  parts.as<Loop>()->schedule.worthwhile = std::move(worthwhile);
  parts.comment = "First the strips, which shrink with each sweep, then the seams between them.";
  return loop_over(round, up_to(Intrinsic::Rounds, tiling_), 1, {std::move(parts)});
}

}  // namespace stencilcc::passes
