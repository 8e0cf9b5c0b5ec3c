#include "passes/boundary/guard.h"

#include <algorithm>

#include "ir/analysis/boxes.h"
#include "ir/analysis/extents.h"
#include "ir/path.h"
#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/boundary/steps.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

// The box without the axes within an item, if each other axis has a range or a length.
std::optional<Box> known_box(const Symbol& field, Box box) {
  box.ranges.resize(field.axes.size() - inner_axes(field));
  for (std::size_t axis = 0; axis < box.ranges.size(); ++axis) {
    if (box.ranges[axis]) continue;
    const std::optional<Expr>& extent = field.axes[axis].extent;
    if (!field.nested || !extent || (axis == 0 && !field.size)) return std::nullopt;
    box.ranges[axis] = {integer(0), offset_by(convert(*extent, wide_type()), -1)};
  }
  return box;
}

// All of a field, or of each of a table's rows, whose vectors know where they end.
Box whole_box(const Symbol& field, const Box& box) {
  Box whole{box.when, {box.ranges.begin(), box.ranges.begin() + std::ptrdiff_t(table_axes(field))}};
  const Expr size = table_axes(field) > 0 ? max_index() : *field.size;
  whole.ranges.emplace_back(Range{integer(0), offset_by(convert(size, wide_type()), -1)});
  return whole;
}

class GuardPlanner {
 public:
  explicit GuardPlanner(const Region& region) : region_(&region), model_(region) {
    for (const SymbolId id : assigned(region.body))
      written_.merge(swap_group(region, region[id].alias_of.value_or(id)));
    // A name may stand for the memory of any field that it is swapped with.
    for (const auto& [pair, separation] : region.assumptions.separate) {
      const std::set<SymbolId> firsts = swap_group(region, pair.first);
      const std::set<SymbolId> seconds = swap_group(region, pair.second);
      const bool swaps = firsts.size() + seconds.size() > 2;
      for (const SymbolId a : firsts)
        for (const SymbolId b : seconds)
          if (a != b) assumed_.require(a, b, swaps ? Separation::Apart : separation);
    }
  }

  Guard run(const std::set<SymbolId>& in_memory, bool of_all_results) {
    std::set<SymbolId> compared;
    for (const auto& [pair, separation] : assumed_.separate)
      compared.insert({pair.first, pair.second});
    for (const auto& [id, transfer] : region_->transfers)
      if (is_bounded(*region_, id)) compared.insert(id);
    for (const SymbolId id : region_->assumptions.rows_fit)
      if (may_share_rows((*region_)[id])) compared.merge(swap_group(*region_, id));
    for (const SymbolId id : of_all_results ? written_ : std::set<SymbolId>())
      if ((*region_)[id].role == Role::External && (*region_)[id].is_field() &&
          is_bounded(*region_, id))
        compared.insert(id);
    for (const SymbolId id : compared) {
      // The source stores to a scratch field, though the tuned code may not.
      if (!(*region_)[id].live_out) written_.insert(id);
      if ((*region_)[id].is_field())
        add_views(id);
      else if (in_memory.contains(id))
        guard_.views.push_back({id, written_.contains(id), {}, {{boolean(true), {}}}});
      else
        guard_.held.push_back((*region_)[id]);
    }
    for (const SymbolId id : region_->assumptions.rows_fit)
      if (!compared.contains(region_->owner(id)) && can_view_rows(*region_, id) &&
          (*region_)[id].axes.size() > 1 && !always_fits(id))
        add_shape(region_->owner(id), id);
    for (View& view : guard_.views) tidy_boxes(view.boxes);
    // Those of one array stay together, and those of scalars come last.
    std::map<std::string, std::pair<bool, SymbolId>> arrays;
    const auto array_of = [&](const View& view) -> auto& {
      const Symbol& symbol = (*region_)[view.symbol];
      return arrays
          .try_emplace(symbol.spelling.empty() ? symbol.name : symbol.spelling, false, view.symbol)
          .first->second;
    };
    for (const View& view : guard_.views) array_of(view).first |= view.is_written;
    std::ranges::stable_sort(guard_.views, {}, [&](const View& view) {
      return std::pair(view.strides.empty(), array_of(view));
    });
    for (auto view = guard_.views.begin(); view != guard_.views.end(); ++view)
      for (auto earlier = guard_.views.begin(); earlier != view; ++earlier)
        if (earlier->symbol != view->symbol)
          view->with_others[earlier->symbol] = overlap(view->symbol, earlier->symbol);
    return std::move(guard_);
  }

 private:
  [[nodiscard]] bool always_fits(SymbolId id) {
    if (region_->distribution || table_axes((*region_)[id]) > 0) return false;
    const auto fits = rows_fit(model_, (*region_)[id], region_->extents.at(id));
    return fits && constant_value(*fits) == 1;
  }

  void add_views(SymbolId id) {
    const std::set<SymbolId> group = swap_group(*region_, id);
    for (const auto& [shape, boxes] : region_->extents)
      if (group.contains(region_->owner(shape))) add_shape(id, shape);
  }

  // The boxes of `shape`, as a view of the memory of `id`.
  void add_shape(SymbolId id, SymbolId shape) {
    const Symbol& field = (*region_)[shape];
    const auto& parts = region_->distribution ? &region_->distribution->parts : nullptr;
    std::vector<Expr> strides;
    strides.reserve(field.axes.size());
    for (std::size_t axis = 0; axis < field.axes.size() - inner_axes(field); ++axis)
      strides.push_back(axis < table_axes(field)          ? integer(0)
                        : parts && parts->contains(shape) ? parts->at(shape).strides[axis]
                                                          : *field.axes[axis].stride);
    const bool must_fit =
        region_->assumptions.rows_fit.contains(shape) && can_view_rows(*region_, shape);
    for (const Box& box : region_->extents.at(shape)) {
      if (const auto known = known_box(field, box)) {
        add_box(id, strides, *known, must_fit);
        continue;
      }
      // No assumption speaks of a part whose place is not known.
      if (table_axes(field) == 0 && !field.size && !(*region_)[id].size) continue;
      std::vector<Expr> flat(table_axes(field), integer(0));
      flat.push_back(integer(1));
      add_box(id, flat, whole_box(field.size ? field : (*region_)[id], box),
              may_share_rows(field) && region_->assumptions.rows_fit.contains(shape));
      if (strides.size() > flat.size()) is_loose_.insert(id);
    }
  }

  void add_box(SymbolId id, const std::vector<Expr>& strides, const Box& box, bool must_fit) {
    auto view = std::ranges::find_if(guard_.views, [&](const View& each) {
      return each.symbol == id &&
             std::ranges::equal(each.strides, strides, [](const Expr& a, const Expr& b) {
               return constant_difference(a, b) == 0;
             });
    });
    if (view == guard_.views.end())
      view = guard_.views.insert(view, {id, written_.contains(id), strides});
    view->boxes.push_back(box);
    if (must_fit) view->with_itself = Overlap::None;
  }

  [[nodiscard]] Overlap overlap(SymbolId a, SymbolId b) const {
    const auto found = assumed_.separate.find(std::minmax(a, b));
    if (found == assumed_.separate.end()) return Overlap::Any;
    if (found->second == Separation::Apart || !(*region_)[a].is_field()) return Overlap::None;
    if (are_other_members((*region_)[a], (*region_)[b])) return Overlap::SameItems;
    return is_loose_.contains(a) || is_loose_.contains(b) ? Overlap::None : Overlap::SameElements;
  }

  const Region* region_;
  Model model_;
  Assumptions assumed_;
  std::set<SymbolId> written_;
  std::set<SymbolId> is_loose_;  // Their views do not show their layouts.
  Guard guard_;
};

}  // namespace

bool can_view_rows(const Region& region, SymbolId field) {
  return std::ranges::all_of(region.extents.at(field), [&](const Box& box) {
    return known_box(region[field], box).has_value();
  });
}

Guard plan_guard(const Region& region, const std::set<SymbolId>& in_memory, bool of_all_results) {
  return GuardPlanner(region).run(in_memory, of_all_results);
}

}  // namespace stencilcc::passes
