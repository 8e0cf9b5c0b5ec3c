#include "passes/rewrites/skewed_tiles.h"

#include <utility>

namespace stencilcc::passes {
using namespace ir;

SkewedTiles::SkewedTiles(Region& region, const SweepPlan& plan, Polynomial reach,
                         const std::optional<Expr>& width)
    : plan_(&plan), reach_(std::move(reach)) {
  const SweptAxis& rows = plan.axes[0];
  strip_size_ = add_setting(region, rows.name + "_strip_size",
                            call(Intrinsic::StripSize, wide_type(), {rows.length(), wide(reach_)}));
  Expr points = plan.points;
  if (width) {
    tile_size_ = add_setting(region, plan.axes[1].name + "_tile_size", *width);
    points = constant_value(points) == 1 ? wide(tile_size_)
                                         : binary(Op::Multiply, wide(tile_size_), points);
  }
  front_size_ = add_setting(region, rows.name + "_front_size",
                            call(Intrinsic::FrontSize, wide_type(), {points}));

  seam_ = Polynomial(region.read(region.add({.name = "seam", .role = Role::Counter})));
  strip_ = add_counter(region, rows.name + "_strip");
  const Expr is_seam = convert(seam_.expr(), bool_type());
  const Expr next = wide(strip_ + strip_size_);
  high_ = add_constant(region, limits_, rows.name + "_high",
                       select(binary(Op::Less, next, rows.bound), next, past_end(rows)));
  limits_[0].comment = "No strip shrinks at an edge of the domain.";
  const Expr start = select(binary(Op::Greater, wide(strip_), rows.first), wide(strip_),
                            wide(Polynomial(rows.first) - reach_));
  low_ = add_constant(region, limits_, rows.name + "_low", select(is_seam, wide(high_), start));
  taper_ = add_constant(region, limits_, "taper", select(is_seam, integer(-1), integer(1)));
  if (width) tile_ = add_counter(region, plan.axes[1].name + "_tile");
  front_ = add_counter(region, rows.name + "_front");
}

Expr SkewedTiles::past_end(const SweptAxis& axis) const {
  return reach_.as_constant() ? wide(Polynomial(axis.bound) + reach_) : reach_.added_to(axis.bound);
}

std::vector<Window> SkewedTiles::windows(const Polynomial& lag) const {
  std::vector<Window> result = {
      {binary(Op::Max, wide(front_ - lag), (taper_ * lag).added_to(wide(low_))),
       binary(Op::Min, wide(front_ + front_size_ - lag), wide(high_ - taper_ * lag))}};
  if (plan_->axes.size() > 1) result.push_back({wide(tile_ - lag), wide(tile_ + tile_size_ - lag)});
  return result;
}

Stmt SkewedTiles::around(Block at_front) const {
  const SweptAxis& rows = plan_->axes[0];
  const Window fronts = {
      binary(Op::Max, wide(low_), rows.first),
      binary(Op::Min, (seam_ * reach_ * 2).added_to(wide(high_)), past_end(rows))};
  Stmt sweep = loop_over(front_, fronts, front_size_, std::move(at_front));
  if (plan_->axes.size() > 1) {
    const SweptAxis& columns = plan_->axes[1];
    sweep = loop_over(tile_, {columns.first, past_end(columns)}, tile_size_, {std::move(sweep)});
  }
  Block strip = limits_;
  strip.push_back(std::move(sweep));
  Stmt strips = loop_over(strip_, {rows.first, rows.bound}, strip_size_, std::move(strip));
  strips.as<Loop>()->schedule.threads = true;
  strips.comment = "First the strips, which shrink with each sweep, then the seams between them.";
  return loop_over(seam_, {integer(0), integer(reach_ == 0 ? 1 : 2)}, 1, {std::move(strips)});
}

}  // namespace stencilcc::passes
