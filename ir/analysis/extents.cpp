#include "ir/analysis/extents.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "ir/analysis/margins.h"
#include "ir/analysis/tables.h"
#include "ir/path.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

Value element_value(std::size_t axis) { return Value::variable(Model::element(axis)); }

// Whether points_of() loses nothing of the box.
bool is_affine(Model& model, const Box& box) {
  return std::ranges::all_of(box.ranges, [&](const std::optional<Range>& range) {
    return !range || (model.value(range->first) && model.value(range->last));
  });
}

// The smallest box around both, if their limits differ by constants.
std::optional<Box> hull(const Box& a, const Box& b) {
  if (a.when != b.when) return std::nullopt;
  Box result = a;
  for (std::size_t axis = 0; axis < a.ranges.size(); ++axis) {
    const auto& one = a.ranges[axis];
    const auto& other = b.ranges[axis];
    if (!one && !other) continue;
    if (!one || !other) return std::nullopt;
    const auto before = constant_difference(other->first, one->first);
    const auto after = constant_difference(other->last, one->last);
    if (!before || !after) return std::nullopt;
    result.ranges[axis] = {*before < 0 ? other->first : one->first,
                           *after > 0 ? other->last : one->last};
  }
  return result;
}

// A red-black sweep starts at a remainder. This is the loop over the points of all its colours.
Header over_all_colours(Model& model, Header loop, const Scope& outer) {
  const std::int64_t step = constant_value(loop.step).value_or(1);
  const Polynomial first(loop.first);
  for (const auto& [product, factor] : first.terms()) {
    if (step < 2 || factor != 1 || product.size() != 1) continue;
    const Expr& colour = product[0];
    const bool is_mask = colour->op == Op::BitAnd;
    if ((!is_mask && colour->op != Op::Remainder) ||
        constant_value(colour->operands[1]) != (is_mask ? step - 1 : step))
      continue;
    Expr least = integer(0);
    if (!is_mask) {
      const auto dividend = model.range(outer, Polynomial(colour->operands[0]));
      if (!dividend) continue;
      least = binary(Op::Max, binary(Op::Min, dividend->first, integer(0)), integer(1 - step));
    }
    loop.first = (first - Polynomial::term(product, 1) + Polynomial(least)).expr(wide_type());
    loop.step = integer(1);
    break;
  }
  return loop;
}

// The box of an affine access in rectangular loops under fixed conditions, without asking isl.
std::optional<Box> corner_box(Model& model, const Scope& scope,
                              const std::vector<Polynomial>& index) {
  Box box{boolean(true), {}};
  std::vector<std::pair<Polynomial, Polynomial>> ends;
  ends.reserve(index.size());
  for (const Polynomial& position : index) ends.emplace_back(position, position);
  for (const Enclosing* level : levels(scope)) {
    const std::optional<Header> loop =
        level->loop ? std::optional(over_all_colours(model, *level->loop, level->outer))
                    : std::nullopt;
    const auto holds = loop ? runs_at_all(*loop) : level->condition;
    if (!holds || !model.is_stable(*holds) || (loop && constant_value(loop->step) != 1))
      return std::nullopt;
    box.when = both(box.when, *holds);
    for (auto& [low, high] : loop ? std::span(ends) : decltype(std::span(ends))()) {
      const auto coefficient = low.coefficient(loop->counter);
      const auto slope = coefficient ? coefficient->as_constant() : std::nullopt;
      if (!slope) return std::nullopt;
      const Polynomial counter(model.region().read(loop->counter));
      const Polynomial first = (Polynomial(loop->first) - counter) * *slope;
      const Polynomial last = (Polynomial(loop->bound) - 1 - counter) * *slope;
      low = low + (*slope > 0 ? first : last);
      high = high + (*slope > 0 ? last : first);
    }
  }
  for (const auto& [low, high] : ends) {
    box.ranges.emplace_back(Range{low.expr(wide_type()), high.expr(wide_type())});
    if (!model.is_stable(box.ranges.back()->first)) return std::nullopt;
  }
  return box;
}

// isl gives up on many choices among settings, or answers with every combination of them.
bool is_unwieldy(const Box& box) {
  constexpr std::size_t readable = 100;
  return node_count(box.when) > readable || std::ranges::any_of(box.ranges, [](const auto& range) {
           return !range || node_count(range->first) + node_count(range->last) > readable;
         });
}

// Accesses in one scope whose subscripts differ by constants share one question to isl.
std::vector<Box> box_of_each_stencil(Model& model, const std::vector<Access>& accesses) {
  struct Stencil {
    Scope scope;
    std::vector<Polynomial> centre;
    std::vector<std::pair<std::int64_t, std::int64_t>> reach;
  };
  std::vector<Stencil> stencils;
  for (const Access& access : accesses) {
    Stencil own{access.scope, {}, {}};
    for (const Expr& index : access.index) {
      const Polynomial position = Polynomial(index).folded();
      own.centre.push_back(position - position.constant_term());
      own.reach.emplace_back(position.constant_term(), position.constant_term());
    }
    const auto same = std::ranges::find_if(stencils, [&](const Stencil& other) {
      return other.scope == own.scope && other.centre == own.centre;
    });
    if (same == stencils.end()) {
      stencils.push_back(std::move(own));
      continue;
    }
    for (std::size_t axis = 0; axis < own.reach.size(); ++axis)
      same->reach[axis] = {std::min(same->reach[axis].first, own.reach[axis].first),
                           std::max(same->reach[axis].second, own.reach[axis].second)};
  }

  std::vector<Box> boxes;
  for (const Stencil& stencil : stencils) {
    const auto when = model.entry_condition(stencil.scope);
    if (when && constant_value(*when) == 0) continue;
    Box box{when.value_or(boolean(true)), {}};
    for (const Polynomial& position : stencil.centre)
      box.ranges.push_back(when ? polynomial_range(model, stencil.scope, position) : std::nullopt);
    if (is_unwieldy(box)) box = corner_box(model, stencil.scope, stencil.centre).value_or(box);
    for (std::size_t axis = 0; axis < box.ranges.size(); ++axis)
      if (auto& range = box.ranges[axis])
        range = {offset_by(range->first, stencil.reach[axis].first),
                 offset_by(range->last, stencil.reach[axis].second)};
    boxes.push_back(std::move(box));
  }
  return boxes;
}

// Where strides do not divide each other: all inside an axis must span less than its stride.
std::optional<Expr> spans_fit(const Symbol& field, const std::vector<Box>& boxes,
                              std::size_t outer) {
  Expr fits = boolean(true);
  for (const Box& high : boxes) {
    for (const Box& low : boxes) {
      Polynomial span;
      Expr holds = boolean(true);
      for (std::size_t axis = outer + 1; axis < field.axes.size(); ++axis) {
        if (!high.ranges[axis] || !low.ranges[axis]) return std::nullopt;
        const Expr& stride = *field.axes[axis].stride;
        if (!constant_value(stride))
          holds = both(holds, binary(Op::GreaterEqual, stride, integer(0)));
        span = span + (Polynomial(high.ranges[axis]->last) - Polynomial(low.ranges[axis]->first)) *
                          Polynomial(stride);
      }
      holds = both(holds, binary(Op::Less, span.expr(wide_type()),
                                 Polynomial(*field.axes[outer].stride).expr(wide_type())));
      const Expr used = high.when == low.when ? high.when : both(high.when, low.when);
      fits = both(fits, either(negation(used), holds));
    }
  }
  return fits;
}

// A little stricter than need be, but short however many boxes there are: each lies within the one
// row that starts at the least index, or at zero if it is not known which that is.
Expr each_within_a_row(Model& model, const std::vector<Box>& boxes, std::size_t axis,
                       const Polynomial& length) {
  const auto first = [&](const Box& box) { return Polynomial(box.ranges[axis]->first); };
  Polynomial start = first(*std::ranges::min_element(
      boxes, {}, [&](const Box& box) { return first(box).terms().size(); }));
  for (const Box& box : boxes)
    if ((first(box) - start).as_constant().value_or(0) < 0) start = first(box);
  const auto from = [&](const Polynomial& origin) {
    std::vector<Margin> margins;
    for (const Box& box : boxes) {
      add_margin(model, {box.when, first(box) - origin}, margins);
      add_margin(model, {box.when, origin + length - 1 - Polynomial(box.ranges[axis]->last)},
                 margins);
    }
    return all_hold(margins);
  };
  const bool is_least = std::ranges::all_of(boxes, [&](const Box& box) {
    return model.proves_nonnegative(model.facts() & model.may_hold(box.when), first(box) - start);
  });
  return is_least || start == 0 ? from(start) : either(from(0), from(start));
}

// The sizes for which no box is left out, nor empty along the axis.
Set using_all(Model& model, const std::vector<Box>& boxes, std::size_t axis) {
  Set sizes = model.facts();
  for (const Box& box : boxes)
    sizes = sizes & model.may_hold(box.when) &
            model.may_hold(binary(Op::LessEqual, box.ranges[axis]->first, box.ranges[axis]->last));
  return sizes;
}

// The second of each has the primes.
Set pairs_of_points(Model& model, const std::vector<Box>& boxes) {
  Set points = Set::nothing();
  for (const Box& box : boxes) points = points | points_of(model, box);
  return points & points.renamed([](const Variable& variable) {
    return Model::is_element(variable) ? Model::primed(variable) : variable;
  });
}

}  // namespace

Set points_of(Model& model, const Box& box) {
  Set points = model.facts() & model.may_hold(box.when);
  for (std::size_t axis = 0; axis < box.ranges.size(); ++axis) {
    if (!box.ranges[axis]) continue;
    if (const auto first = model.value(box.ranges[axis]->first))
      points = points & (element_value(axis) >= *first);
    if (const auto last = model.value(box.ranges[axis]->last))
      points = points & (element_value(axis) <= *last);
  }
  return points;
}

std::optional<Range> polynomial_range(Model& model, const Scope& scope,
                                      const Polynomial& polynomial) {
  if (model.value(polynomial)) return model.range(scope, polynomial);
  for (const Header& loop : loops(scope)) {
    if (!polynomial.mentions(loop.counter)) continue;
    const Polynomial counter(model.region().read(loop.counter));
    const auto slope = polynomial.coefficient(loop.counter);
    const auto range = model.range(scope, counter);
    if (!slope || !range) return std::nullopt;
    const bool rising = model.proves_nonnegative(model.domain(scope), *slope);
    if (!rising && !model.proves_nonnegative(model.domain(scope), Polynomial() - *slope))
      return std::nullopt;
    const auto at = [&](const Expr& end) {
      return polynomial_range(model, scope, polynomial + *slope * (Polynomial(end) - counter));
    };
    const auto low = at(rising ? range->first : range->last);
    const auto high = at(rising ? range->last : range->first);
    return low && high ? std::optional(Range{low->first, high->last}) : std::nullopt;
  }
  return std::nullopt;
}

std::vector<Box> boxes_of(Model& model, const std::vector<Access>& accesses) {
  std::vector<Box> merged;
  for (const Box& box : box_of_each_stencil(model, accesses)) {
    const auto near =
        std::ranges::find_if(merged, [&](const Box& b) { return hull(b, box).has_value(); });
    if (near == merged.end())
      merged.push_back(box);
    else
      *near = *hull(*near, box);
  }
  if (merged.size() < 2) return merged;

  std::vector<std::pair<Box, Set>> kept;
  for (const Box& box : merged) {
    const std::pair next(box, points_of(model, box));
    const auto within = [&](const auto& inner, const auto& outer) {
      // What is known of a part stays of use, however little is known of the rest.
      const auto is_open = [](const Box& each) {
        return std::ranges::count(each.ranges, std::optional<Range>()) > 0;
      };
      return is_affine(model, outer.first) && (is_open(inner.first) || !is_open(outer.first)) &&
             inner.second.implies(outer.second);
    };
    if (std::ranges::any_of(kept, [&](const auto& old) { return within(next, old); })) continue;
    std::erase_if(kept, [&](const auto& old) { return within(old, next); });
    kept.push_back(next);
  }
  merged.clear();
  for (const auto& [box, points] : kept) merged.push_back(box);
  return merged;
}

bool is_filled(Model& model, const Box& box, const std::vector<Access>& stores) {
  Set stored = Set::nothing();
  for (const Access& store : stores)
    if (has_known_index(model, store) && model.is_exact(store.scope))
      stored = stored | touched(model, store).exists(Model::is_counter);
  return points_of(model, box).implies(stored);
}

bool is_in_known_boxes(Model& model, const Access& access) {
  const Region& region = model.region();
  const auto boxes = region.extents.find(access.symbol);
  constexpr std::size_t most_boxes = 6;
  const auto is_open = [&](const Header& loop) {
    return !model.is_positional(loop.first) || !model.is_positional(loop.bound);
  };
  if (boxes == region.extents.end() || boxes->second.size() > most_boxes ||
      !has_known_index(model, access) || std::ranges::any_of(loops(access.scope), is_open))
    return false;
  Set rest = touched(model, access);
  for (const Box& box : boxes->second)
    if (is_known(region[access.symbol], box) && is_affine(model, box))
      rest = rest - points_of(model, box);
  return rest.is_empty();
}

std::optional<Expr> rows_fit(Model& model, const Symbol& field, const std::vector<Box>& boxes,
                             bool tightly) {
  if (!field.path.empty()) {
    std::vector<Box> in_row;
    in_row.reserve(boxes.size());
    for (const Box& box : boxes) in_row.push_back(row_of(field, box));
    return rows_fit(model, row_of(field), in_row, tightly);
  }
  Expr fits = boolean(true);
  if (field.axes.size() < 2 || boxes.empty()) return fits;
  const auto distance = [](std::size_t axis) {
    return element_value(axis) - Value::variable(Model::primed(Model::element(axis)));
  };

  Set other_row = Set::nothing();
  for (std::size_t axis = 1; axis < field.axes.size(); ++axis) {
    other_row = other_row | different(distance(axis - 1), 0);
    if (std::ranges::any_of(boxes, [&](const Box& box) { return !box.ranges[axis]; })) {
      if (field.nested) continue;  // The language keeps each subscript within its array.
      return std::nullopt;
    }
    const auto [length, rest] =
        Polynomial(*field.axes[axis - 1].stride).divide(Polynomial(*field.axes[axis].stride));
    const auto room = model.value(length);
    if (rest != 0 || !room) {
      const auto condition = spans_fit(field, boxes, axis - 1);
      if (!condition) return std::nullopt;
      fits = both(fits, *condition);
      continue;
    }
    // Most fields show sizes that fit without the pairs of their points, which are slow to work
    // with.
    const Expr within = each_within_a_row(model, boxes, axis, length);
    const bool fit_at_times = !(model.may_hold(within) & using_all(model, boxes, axis)).is_empty();
    if (fit_at_times && (!tightly || constant_value(within) == 1)) {
      fits = both(fits, within);
      continue;
    }
    const Set pairs = pairs_of_points(model, boxes);
    const Set clash = (pairs & (distance(axis) >= *room) & other_row).exists(Model::is_element);
    if (clash.is_empty()) continue;
    if (!fit_at_times && (pairs & other_row).exists(Model::is_element).implies(clash))
      return std::nullopt;
    const auto exact = model.expr(clash);
    constexpr std::size_t readable = 40;
    fits = both(fits, exact && node_count(*exact) <= readable ? negation(*exact) : within);
  }
  return fits;
}

std::set<SymbolId> swap_group(const Region& region, SymbolId id) {
  std::vector<Swap> swaps;
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* swap = stmt.as<Swap>()) swaps.push_back(*swap);
  });
  std::set<SymbolId> group = {region.owner(id)};
  for (std::size_t round = 0; round < swaps.size(); ++round)
    for (const Swap& swap : swaps)
      if (group.contains(swap.a) || group.contains(swap.b)) group.insert({swap.a, swap.b});
  return group;
}

bool is_bounded(const Region& region, SymbolId id) {
  std::set<SymbolId> group;  // It takes a walk over the region, which few need.
  return std::ranges::all_of(region.extents, [&](const auto& entry) {
    const auto& [shape, boxes] = entry;
    const Symbol& field = region[shape];
    if (std::ranges::all_of(boxes, [&](const Box& box) { return is_known(field, box); }))
      return true;
    if (group.empty()) group = swap_group(region, id);
    const SymbolId owner = region.owner(shape);
    return !group.contains(owner) || (region[owner].size && group.size() == 1);
  });
}

}  // namespace stencilcc::ir
