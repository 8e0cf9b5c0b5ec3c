#include "ir/gridtools/stages.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <stdexcept>

#include "ir/analysis/access.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

// Farther accesses, such as one to the other half of an array, get a place of their own.
constexpr std::int64_t largest_offset = 16;

void require(bool condition, const char* rule) {
  if (!condition) throw std::logic_error(rule);
}

std::optional<Subscript> as_subscript(const Region& region, const Expr& index,
                                      const Position& counters, const std::set<SymbolId>& varying) {
  Subscript result{.rest = Polynomial(index).folded()};
  for (std::size_t dim = 0; dim < counters.size(); ++dim) {
    const auto slope = result.rest.coefficient(counters[dim]);
    if (!slope || !is_invariant(slope->expr(), varying)) return std::nullopt;
    result.slopes[dim] = *slope;
    result.rest = result.rest - *slope * Polynomial(region.read(counters[dim]));
  }
  return is_invariant(result.rest.expr(), varying) ? std::optional(result) : std::nullopt;
}

// Nothing unless one subscript follows this dimension, and it follows no other.
std::int64_t offset_along(const AccessPattern& place, std::size_t dim) {
  const auto follows = [&](const Subscript& subscript) { return subscript.slopes[dim] != 0; };
  if (std::ranges::count_if(place.subscripts, follows) != 1) return 0;
  const auto& [slopes, rest] = *std::ranges::find_if(place.subscripts, follows);
  const std::int64_t slope = slopes[dim].as_constant().value_or(0);
  if (slope <= 0 || std::ranges::count(slopes, Polynomial()) != 2) return 0;
  const std::int64_t offset = rest.constant_term() / slope;
  return std::abs(offset) <= largest_offset ? offset : 0;
}

FieldUse use_of(const Region& region, const Access& access, const Position& counters,
                const std::set<SymbolId>& varying) {
  FieldUse use{.element = region.read(access.symbol, access.index),
               .write = access.write,
               .is_certain = access.scope == nullptr};
  AccessPattern place{access.symbol, {}};
  for (const Expr& index : access.index) {
    const auto subscript = as_subscript(region, index, counters, varying);
    if (!subscript) return use;
    place.subscripts.push_back(*subscript);
  }
  Offset back{};
  for (std::size_t dim = 0; dim < counters.size(); ++dim) {
    use.offset[dim] = offset_along(place, dim);
    back[dim] = -use.offset[dim];
  }
  use.place = place.moved(back);
  return use;
}

StageView view_of(const Region& region, const Computation& computation, const Stmt& stmt) {
  const auto* rows = stmt.as<Loop>();
  require(rows && rows->body.size() == 1 && rows->body[0].as<Loop>(),
          "a stage is a loop along j around one along i");
  const Loop* row = rows->body[0].as<Loop>();
  StageView stage{.stmt = &stmt};
  for (const auto& [dim, loop] : {std::pair(dim_i, row), std::pair(dim_j, rows)}) {
    const auto minus = constant_difference(range_of(*loop).first, computation.domain[dim].first);
    const auto plus = constant_difference(range_of(*loop).last, computation.domain[dim].last);
    require(constant_value(loop->step) == 1 && minus && plus && *minus <= 0 && *plus >= 0,
            "a stage runs over the domain, extended by constants");
    stage.extent.minus[dim] = *minus;
    stage.extent.plus[dim] = *plus;
  }
  const std::set<SymbolId> varying = declared({&stmt, 1});
  for (const Stmt& part : row->body) {
    const auto* levels = part.as<Loop>();
    require(levels != nullptr, "a stage has a loop along k for each interval");
    Interval interval{levels, {row->counter, rows->counter, levels->counter}, range_of(*levels)};
    for (const Access& access : accesses(region, levels->body, nullptr))
      if (!access.index.empty())
        interval.uses.push_back(use_of(region, access, interval.counters, varying));
    stage.intervals.push_back(std::move(interval));
  }
  return stage;
}

}  // namespace

void HaloExtent::add(const Offset& offset, const HaloExtent& other) {
  for (std::size_t dim = 0; dim < offset.size(); ++dim) {
    minus[dim] = std::min(minus[dim], other.minus[dim] + offset[dim]);
    plus[dim] = std::max(plus[dim], other.plus[dim] + offset[dim]);
  }
}

HaloExtent HaloExtent::horizontal() const {
  return {{minus[dim_i], minus[dim_j], 0}, {plus[dim_i], plus[dim_j], 0}};
}

AccessPattern AccessPattern::moved(const Offset& offset) const {
  AccessPattern result = *this;
  for (auto& [slopes, rest] : result.subscripts)
    for (std::size_t dim = 0; dim < offset.size(); ++dim) rest = rest + slopes[dim] * offset[dim];
  return result;
}

bool StageView::covers(const Range& column) const {
  Polynomial rest = Polynomial(column.last) + 1 - Polynomial(column.first);
  for (const Interval& interval : intervals)
    rest = rest - Polynomial(interval.levels.last) - 1 + Polynomial(interval.levels.first);
  return rest == 0;
}

std::vector<FieldUse> StageView::uses() const {
  std::vector<FieldUse> all;
  for (const Interval& interval : intervals)
    std::ranges::copy(interval.uses, std::back_inserter(all));
  return all;
}

std::vector<StageView> stages_of(const Region& region, const Computation& computation) {
  std::vector<StageView> stages;
  for (std::size_t n = 0; n < computation.body.size(); ++n) {
    if (stages.empty() && computation.body[n].as<Declare>()) continue;
    const auto* sweep = computation.body[n].as<MultiStage>();
    require(sweep != nullptr, "a computation has declarations, and then sweeps");
    for (const Stmt& stmt : sweep->body) {
      stages.push_back(view_of(region, computation, stmt));
      stages.back().sweep = n;
      stages.back().execution = sweep->execution;
    }
  }
  return stages;
}

std::set<SymbolId> temporaries_of(const Computation& computation) {
  std::set<SymbolId> found;
  for (const Stmt& stmt : computation.body)
    if (const auto* declare = stmt.as<Declare>()) found.insert(declare->symbol);
  return found;
}

std::set<SymbolId> fields_of_stages(const Region& region) {
  std::set<SymbolId> found;
  visit(region.body, [&](const Stmt& stmt) {
    if (!stmt.as<Computation>()) return;
    for (const Access& access : accesses(region, {&stmt, 1}, nullptr))
      if (!access.index.empty()) found.insert(region.owner(access.symbol));
  });
  return found;
}

std::pair<LevelMark, LevelMark> marks_of(const Range& levels, const Range& column) {
  // In a column of constant height, a cut belongs to the nearer end.
  const auto mark = [&](const Expr& level, bool is_last) {
    const auto below = constant_difference(level, column.first);
    const auto above = constant_difference(column.last, level);
    require(below || above, "an interval ends at a constant distance from an end of the column");
    const bool from_top = !below || (above && *below + (is_last ? 1 : -1) > *above);
    return LevelMark{from_top, from_top ? *above : *below};
  };
  return {mark(levels.first, false), mark(levels.last, true)};
}

std::pair<std::int64_t, std::int64_t> end_levels(const Computation& computation,
                                                 const std::vector<StageView>& stages) {
  std::int64_t bottom = 0;
  std::int64_t top = 0;
  for (const StageView& stage : stages) {
    for (const Interval& interval : stage.intervals) {
      const auto [first, last] = marks_of(interval.levels, computation.domain[dim_k]);
      std::int64_t& start = first.from_top ? top : bottom;
      start = std::max(start, first.distance + (first.from_top ? 1 : 0));
      std::int64_t& end = last.from_top ? top : bottom;
      end = std::max(end, last.distance + (last.from_top ? 0 : 1));
    }
  }
  return {bottom, top};
}

Range range_of(const Loop& loop) {
  const Expr last = last_value(header(loop));
  return runs_backward(loop.step) ? Range{last, loop.first} : Range{loop.first, last};
}

bool is_invariant(const Expr& expr, const std::set<SymbolId>& varying) {
  return !any(expr, [&](const Expr& node) {
    if (node->op == Op::Read) return !node->operands.empty() || varying.contains(node->symbol);
    const bool divides =
        node->op == Op::Divide || node->op == Op::Remainder || node->op == Op::FloorDivide;
    return divides && node->type.is_integer() && constant_value(node->operands[1]).value_or(0) <= 0;
  });
}

}  // namespace stencilcc::ir
