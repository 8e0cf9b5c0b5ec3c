// Gives each field one shape, in which an element's indices tell its owner.
//
//   for (c < nj * ni) a[c] = 0;      =>    for (j < nj) for (i < ni) a[j, i] = 0;
//   a[2 * ni - 1]                    =>    a[1, ni - 1]
//   a[2 * j + b, i, c]               =>    a[2 * j + b, 2 * i + c]
//   var t = 0                        =>    var t; for (j ...) for (i ...) t[j, i] = 0;
//
// The offsets stay the same. That the rows fit is checked on entry, as for any field that is split.

#include <algorithm>
#include <utility>

#include "ir/analysis/extents.h"
#include "ir/analysis/lifetimes.h"
#include "ir/walk.h"
#include "passes/mpi/cuts.h"
#include "passes/mpi/prepare.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// The counters of a new nest, by the usual names.
std::vector<SymbolId> add_counters(Region& region, std::size_t depth) {
  const std::string letters = "ijklmn";
  std::vector<SymbolId> counters;
  for (std::size_t level = depth; level-- > 0;)
    counters.push_back(region.add({.name = std::string(1, letters[level % letters.size()]),
                                   .type = wide_type(),
                                   .role = Role::Counter}));
  return counters;
}

Stmt nest_over(const std::vector<SymbolId>& counters, const std::vector<Range>& box, Block body,
               Location location) {
  for (std::size_t level = counters.size(); level-- > 0;)
    body = {{Loop{counters[level], box[level].first, offset_by(box[level].last, 1), integer(1),
                  std::move(body)},
             location}};
  return body[0];
}

SymbolId view_like(Region& region, SymbolId field, const Symbol& shaped) {
  const SymbolId owner = region.owner(field);
  for (const SymbolId id : region.ids())
    if (region.owner(id) == owner && has_strides_of(region[id], shaped)) return id;
  Symbol view = region[owner];
  view.view_of = owner;
  view.nested = false;
  view.index_type = wide_type();
  view.axes.clear();
  for (const Axis& axis : shaped.axes) view.axes.push_back({.stride = axis.stride});
  return region.add(view);
}

class Unflattener {
 public:
  explicit Unflattener(Region& region) : region_(&region), model_(region) {}

  bool run(Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (!loop || has_loop(loop->body) || constant_value(loop->first) != 0 ||
        constant_value(loop->step) != 1 || !model_.is_stable(loop->bound))
      return false;
    std::set<SymbolId> flat;
    for (const Access& access : accesses(*region_, loop->body, nullptr)) {
      const auto moves = [&](const Expr& index) { return mentions(index, loop->counter); };
      if (std::ranges::none_of(access.index, moves)) continue;
      if (access.index.size() > 1 || Polynomial(access.index[0]).as_symbol() != loop->counter ||
          !(*region_)[access.symbol].path.empty())
        return false;
      flat.insert(access.symbol);
    }
    for (const SymbolId id : flat)
      for (const SymbolId shaped : relatives(id))
        if (const auto box = box_of((*region_)[shaped], Polynomial(loop->bound))) {
          unflatten(stmt, flat, shaped, *box);
          return true;
        }
    return false;
  }

 private:
  [[nodiscard]] std::vector<SymbolId> relatives(SymbolId id) const {
    const std::set<SymbolId> group = swap_group(*region_, id);
    std::vector<SymbolId> found = region_->ids();
    std::erase_if(found, [&](SymbolId other) { return !group.contains(region_->owner(other)); });
    return found;
  }

  // The indices of the field's first `count` elements, if they are whole rows.
  static std::optional<std::vector<Range>> box_of(const Symbol& field, Polynomial count) {
    std::vector<Range> box;
    for (const Axis& axis : field.axes) {
      const Polynomial stride(*axis.stride);
      const auto [length, rest] = count.divide(stride);
      if (rest != 0) return std::nullopt;
      box.push_back({integer(0), (length - 1).expr(wide_type())});
      count = stride;
    }
    return box.size() > 1 && count == 1 ? std::optional(box) : std::nullopt;
  }

  void unflatten(Stmt& stmt, const std::set<SymbolId>& flat, SymbolId shaped,
                 const std::vector<Range>& box) {
    Loop loop = std::move(*stmt.as<Loop>());
    const std::vector<SymbolId> counters = add_counters(*region_, box.size());
    std::vector<Expr> index;
    Polynomial offset;
    Expr has_points = boolean(true);
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      index.push_back(region_->read(counters[axis]));
      offset = offset + Polynomial(index[axis]) * Polynomial(*(*region_)[shaped].axes[axis].stride);
      has_points = both(has_points, is_nonnegative(Polynomial(box[axis].last)));
    }
    add_check(*region_, either(is_nonnegative(Polynomial() - Polynomial(loop.bound)), has_points),
              "two sizes are negative");
    std::map<SymbolId, SymbolId> views;
    for (const SymbolId id : flat) {
      views[id] = view_like(*region_, id, (*region_)[shaped]);
      region_->extents[views[id]].push_back({has_points, {box.begin(), box.end()}});
    }
    rewrite(loop.body, [&](const Expr& node) {
      const bool is_flat = node->op == Op::Read && flat.contains(node->symbol) &&
                           mentions(node->operands[0], loop.counter);
      return is_flat ? region_->read(views.at(node->symbol), index) : node;
    });
    substitute(loop.body, {{loop.counter, offset.expr(wide_type())}});
    stmt.node = nest_over(counters, box, std::move(loop.body), stmt.location).node;
  }

  Region* region_;
  Model model_;
};

// A corner or a point source has no loop to show its axes. Nothing if a stride does not divide.
std::optional<std::vector<Expr>> point_in(const Symbol& field, Polynomial offset) {
  std::vector<Polynomial> index;
  for (const Axis& axis : field.axes) {
    const Polynomial stride(*axis.stride);
    auto [position, rest] = offset.divide(stride);
    if (const auto length = stride.as_constant(); length > 1) {
      const std::int64_t left = rest.constant_term();
      position = position + left / *length;
      rest = rest - left / *length * *length;
    }
    index.push_back(position);
    offset = rest;
  }
  std::vector<Expr> result(index.size());
  for (std::size_t axis = index.size(); axis-- > 0;) {
    if (axis > 0 && index[axis].as_constant().value_or(0) < 0) {
      const auto [row, rest] =
          Polynomial(*field.axes[axis - 1].stride).divide(Polynomial(*field.axes[axis].stride));
      if (rest != 0) return std::nullopt;
      index[axis] = index[axis] + row;
      index[axis - 1] = index[axis - 1] - 1;
    }
    result[axis] = index[axis].expr(wide_type());
  }
  return offset == 0 ? std::optional(result) : std::nullopt;
}

// The shape with the most axes, of the field or of one that it is swapped with.
SymbolId fullest_shape(const Region& region, SymbolId id) {
  for (const SymbolId member : swap_group(region, id))
    for (const SymbolId other : region.ids())
      if (region.owner(other) == member && region[other].axes.size() > region[id].axes.size())
        id = other;
  return id;
}

void place_points(Region& region) {
  Model model(region);
  std::map<Expr, Expr> placed;
  for (Access access : all_accesses(region, region.body, nullptr)) {
    if (access.index.size() != 1 || !region[access.symbol].path.empty() ||
        !model.is_stable(access.index[0]))
      continue;
    const SymbolId shaped = fullest_shape(region, access.symbol);
    const auto index = point_in(region[shaped], Polynomial(access.index[0]));
    if (shaped == access.symbol || !index) continue;
    const Expr flat = region.read(access.symbol, access.index);
    access.symbol = view_like(region, access.symbol, region[shaped]);
    access.index = *index;
    placed.emplace(flat, region.read(access.symbol, access.index));
    std::ranges::move(boxes_of(model, {access}), std::back_inserter(region.extents[access.symbol]));
  }
  rewrite(region.body,
          [&](const Expr& node) { return placed.contains(node) ? placed.at(node) : node; });
}

// Whether the shape's last axis goes over the fine points of a coarse cell, and not over
// components. Then the field is also used without it, or is fine along another axis too.
bool has_fine_points(const Region& region, SymbolId id, const Symbol& joined,
                     const std::vector<Access>& all) {
  const std::set<SymbolId> group = swap_group(region, id);
  const auto is_rescaled = [&](const Access& access) {
    return std::ranges::any_of(loops(access.scope), [&](const Header& loop) {
      return std::ranges::any_of(access.index, [&](const Expr& index) {
        return Polynomial(index).coefficient(loop.counter).value_or(0).as_constant() > 1;
      });
    });
  };
  return std::ranges::any_of(all, [&](const Access& access) {
    return access.symbol == id ? is_rescaled(access)
                               : group.contains(region.owner(access.symbol)) &&
                                     has_strides_of(region[access.symbol], joined);
  });
}

void join_fine_points(Region& region) {
  const std::vector<Access> all = all_accesses(region, region.body, nullptr);
  for (const SymbolId id : region.ids()) {
    Symbol joined = region[id];
    if (joined.axes.size() < 2 || joined.nested || !joined.path.empty() ||
        !region.extents.contains(id) || constant_value(*joined.axes.back().stride) != 1)
      continue;
    const std::int64_t ratio = constant_value(*(joined.axes.end() - 2)->stride).value_or(0);
    joined.axes.erase(joined.axes.end() - 2);
    if (ratio < 2 || ratio > greatest_pitch || !has_fine_points(region, id, joined, all)) continue;
    const SymbolId view = view_like(region, id, joined);
    const auto position = [&](const Expr& cell, const Expr& point) {
      return (Polynomial(cell) * ratio + Polynomial(point)).expr(wide_type());
    };
    for (Box box : region.extents.at(id)) {
      const std::optional<Range> points = box.ranges.back();
      box.ranges.pop_back();
      std::optional<Range>& cells = box.ranges.back();
      if (cells && points)
        cells = {position(cells->first, points->first), position(cells->last, points->last)};
      else
        cells.reset();
      region.extents[view].push_back(std::move(box));
    }
    rewrite(region.body, [&](const Expr& node) {
      if (node->op != Op::Read || node->symbol != id || node->operands.empty()) return node;
      std::vector<Expr> index(node->operands.begin(), node->operands.end() - 1);
      index.back() = position(index.back(), node->operands.back());
      return region.read(view, index);
    });
  }
}

// Where one shape of a field is left in use, that becomes its own, and that of its swap partners.
void settle_shapes(Region& region) {
  std::map<SymbolId, std::set<SymbolId>> shapes;
  for (const Access& access : all_accesses(region, region.body, nullptr))
    if (!access.index.empty()) shapes[region.owner(access.symbol)].insert(access.symbol);
  const auto take_shape = [&](SymbolId owner, SymbolId view) {
    std::swap(region[owner].axes, region[view].axes);
    std::swap(region[owner].nested, region[view].nested);
    std::swap(region[owner].index_type, region[view].index_type);
    std::swap(region.extents[owner], region.extents[view]);
    auto& fits = region.assumptions.rows_fit;
    const bool owner_fits = fits.erase(owner) > 0;
    if (fits.erase(view) > 0) fits.insert(owner);
    if (owner_fits) fits.insert(view);
  };
  for (const auto& [owner, used] : shapes) {
    if (used.size() > 1) continue;
    if (const SymbolId view = *used.begin(); view != owner) {
      take_shape(owner, view);
      rename(region.body, {{view, owner}});
    }
    for (const SymbolId partner : swap_group(region, owner)) {
      if (shapes.contains(partner) || has_strides_of(region[partner], region[owner]) ||
          !region[owner].path.empty())
        continue;
      Symbol view = region[owner];
      view.view_of = partner;
      take_shape(partner, region.add(view));
    }
  }
}

void write_out_fills(Region& region) {
  Dependences dependences(region);
  const std::set<SymbolId> swaps = swapped(region.body);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      auto* declare = block[n].as<Declare>();
      if (!declare || !declare->value || !region[declare->symbol].is_field() ||
          fits_on_stack(region[declare->symbol]))
        continue;
      const SymbolId id = declare->symbol;
      const std::set<SymbolId> group = swap_group(region, id);
      std::vector<Access> all = all_accesses(region, std::span(block).subspan(n), scope);
      std::erase_if(all, [&](const Access& access) {
        return access.index.empty() || !group.contains(region.owner(access.symbol));
      });
      if (std::ranges::any_of(all, [&](const Access& access) {
            return !group.contains(access.symbol) ||
                   !has_strides_of(region[access.symbol], region[id]);
          }))
        continue;
      std::vector<Access> stores;
      std::vector<Access> loads;
      for (const Access& access : all) (access.write ? stores : loads).push_back(access);
      if (const Verdict covered = dependences.covers(stores, loads, scope);
          covered && !swaps.contains(id)) {
        region.assumptions.add(covered.assumptions);
        declare->value.reset();
        continue;
      }
      const std::vector<Box> boxes = boxes_of(dependences.model(), all);
      if (!std::ranges::all_of(boxes, [](const Box& box) {
            return std::ranges::all_of(box.ranges, &std::optional<Range>::has_value);
          }))
        continue;
      const Expr value = *std::exchange(declare->value, std::nullopt);
      const Location location = block[n].location;
      Block fills = {block[n]};
      for (const Box& box : boxes) {
        const std::vector<SymbolId> counters = add_counters(region, box.ranges.size());
        std::vector<Range> ranges;
        std::vector<Expr> index;
        for (std::size_t axis = 0; axis < counters.size(); ++axis) {
          ranges.push_back(*box.ranges[axis]);
          index.push_back(region.read(counters[axis]));
        }
        const Stmt store = {Assign{region.read(id, index), value}, location};
        fills.push_back(
            {If{box.when, {nest_over(counters, ranges, {store}, location)}, {}}, location});
        if (region.extents.contains(id) && std::ranges::count(region.extents[id], box) == 0)
          region.extents[id].push_back(box);
      }
      replace(block, n, std::move(fills));
    }
  });
}

}  // namespace

void settle_fields(Region& region) {
  join_fine_points(region);
  // One loop's fields may get their shape from another's.
  for (bool changed = true; std::exchange(changed, false);) {
    Unflattener unflattener(region);
    modify(region.body, [&](Stmt& stmt) { changed = unflattener.run(stmt) || changed; });
  }
  place_points(region);
  settle_shapes(region);
  write_out_fills(region);
}

}  // namespace stencilcc::passes::mpi
