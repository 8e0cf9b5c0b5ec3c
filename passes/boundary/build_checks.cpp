// Turns what the transformations assumed into the checks that are made on entry.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/margins.h"
#include "ir/layout.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class CheckBuilder {
 public:
  explicit CheckBuilder(Region& region) : region_(&region), model_(region) {}

  void check_rows(SymbolId field) {
    add_check(*region_, rows_fit(model_, (*region_)[field], region_->extents.at(field)).value(),
              fmt::format("the rows of {} run into each other", (*region_)[field].name));
  }

  // Spans and the separation of members rest on this, and a pointer may be used to run past a row.
  void check_inner_subscripts() {
    for (const auto& [id, boxes] : region_->extents) {
      const Symbol& field = (*region_)[id];
      std::vector<Margin> margins;
      for (std::size_t axis = field.axes.size() - inner_axes(field); axis < field.axes.size();
           ++axis) {
        for (const Box& box : boxes) {
          const std::optional<Range>& range = box.ranges[axis];
          if (!range) continue;
          add_margin(model_, {box.when, Polynomial(range->first)}, margins);
          add_margin(model_,
                     {box.when, Polynomial(*field.axes[axis].extent) - 1 - Polynomial(range->last)},
                     margins);
        }
      }
      add_check(*region_, all_hold(margins),
                fmt::format("a subscript of {} leaves its array", field.name));
    }
  }

  void check_overlaps() {
    const std::set<SymbolId> stored = assigned(region_->body);
    std::map<std::pair<SymbolId, Expr>, std::vector<SymbolId>> tests;
    for (const auto& [pair, separation] : with_swap_partners().separate) {
      auto [a, b] = pair;
      if (stored.contains(b) || !(*region_)[b].live_out) std::swap(a, b);
      add_spans(a);
      add_spans(b);
      tests[{a, separation == Separation::Apart ? boolean(false) : same_layout(a, b)}].push_back(b);
    }
    std::set<SymbolId> tables;
    for (const SymbolId id : region_->assumptions.rows_fit)
      if (may_share_rows((*region_)[id])) tables.merge(swap_group(*region_, id));
    for (const SymbolId id : tables) {
      add_spans(id);
      tests[{id, boolean(false)}].push_back(id);
    }
    for (const auto& [key, others] : tests)
      region_->overlaps.push_back({key.first, others, key.second});
  }

  void span_transfers() {
    for (const auto& [id, transfer] : region_->transfers)
      if (is_bounded(*region_, id)) add_spans(id);
  }

  // Of all the spans.
  void check_strides() { add_check(*region_, all_hold(strides_), "a stride is negative"); }

 private:
  // A name may stand for the memory of any field that it is swapped with.
  Assumptions with_swap_partners() const {
    Assumptions closed;
    for (const auto& [pair, separation] : region_->assumptions.separate) {
      const std::set<SymbolId> firsts = swap_group(*region_, pair.first);
      const std::set<SymbolId> seconds = swap_group(*region_, pair.second);
      for (const SymbolId a : firsts)
        for (const SymbolId b : seconds)
          if (a != b)
            closed.require(a, b,
                           firsts.size() + seconds.size() > 2 ? Separation::Apart : separation);
    }
    return closed;
  }

  // When equal indices of two fields at one address are the same element, and no others are.
  Expr same_layout(SymbolId a, SymbolId b) {
    const Symbol& one = (*region_)[a];
    const Symbol& other = (*region_)[b];
    if (!one.is_field()) return boolean(false);
    if (are_other_members(one, other)) return boolean(true);
    std::vector<Box> boxes = region_->extents.at(a);
    std::ranges::copy(region_->extents.at(b), std::back_inserter(boxes));
    Expr same = rows_fit(model_, one, boxes).value_or(boolean(false));
    const bool checked = std::ranges::any_of(
        region_->checks, [&](const Check& check) { return check.condition == same; });
    if (checked) same = boolean(true);
    for (std::size_t axis = 0; axis < one.axes.size(); ++axis) {
      const Expr& stride = *one.axes[axis].stride;
      if (constant_difference(stride, *other.axes[axis].stride) != 0)
        same = both(same, binary(Op::Equal, stride, *other.axes[axis].stride));
    }
    return same;
  }

  Span span_of(const Symbol& field, const Box& box) {
    std::vector<Expr> first;
    std::vector<Expr> last;
    for (std::size_t axis = 0; axis < box.ranges.size(); ++axis) {
      if (!box.ranges[axis])
        return {box.when, {integer(0), offset_by(convert(*field.size, wide_type()), -1)}};
      first.push_back(box.ranges[axis]->first);
      last.push_back(box.ranges[axis]->last);
    }
    if (!field.nested)
      for (const Axis& axis : field.axes)
        add_margin(model_, {box.when, Polynomial(*axis.stride)}, strides_);
    return {
        box.when,
        {flat_offset(field, first).expr(wide_type()), flat_offset(field, last).expr(wide_type())}};
  }

  // A table has no span: its rows are walked instead.
  void check_row_strides(SymbolId table) {
    const std::set<SymbolId> group = swap_group(*region_, table);
    for (const auto& [view, boxes] : region_->extents)
      if (group.contains(region_->owner(view)))
        for (const Box& box : boxes)
          for (const Axis& axis : (*region_)[view].axes)
            add_margin(model_, {box.when, Polynomial(*axis.stride)}, strides_);
  }

  void add_spans(SymbolId id) {
    if (table_axes((*region_)[id]) > 0) return check_row_strides(id);
    const auto [entry, is_new] = region_->spans.try_emplace(id);
    if (!is_new) return;
    if (!(*region_)[id].is_field()) entry->second = {{boolean(true), {integer(0), integer(0)}}};
    const std::set<SymbolId> group = swap_group(*region_, id);
    for (const auto& [view, boxes] : region_->extents) {
      if (!group.contains(region_->owner(view))) continue;
      const Symbol& field = (*region_)[view];
      for (const Box& box : boxes) add_span(entry->second, row_of(field), row_of(field, box));
    }
  }

  void add_span(std::vector<Span>& spans, const Symbol& field, const Box& box) {
    const Span span = span_of(field, box);
    const auto holds = [&](const Span& outer, const Span& inner) {
      const Set when = model_.facts() & model_.may_hold(inner.when);
      const auto ordered = [&](const Expr& low, const Expr& high) {
        // A whole number of rows is no less than none, as the strides are checked.
        Polynomial rest = Polynomial(high) - Polynomial(low);
        if (model_.proves_nonnegative(when, rest)) return true;
        return std::ranges::all_of(field.axes,
                                   [&](const Axis& axis) {
                                     const auto [steps, left] =
                                         rest.divide(Polynomial(*axis.stride));
                                     rest = left;
                                     return model_.proves_nonnegative(when, steps);
                                   }) &&
               rest == 0 && when.implies(model_.may_hold(box.when));
      };
      return when.implies(model_.may_hold(outer.when)) &&
             ordered(outer.offsets.first, inner.offsets.first) &&
             ordered(inner.offsets.last, outer.offsets.last);
    };
    if (std::ranges::any_of(spans, [&](const Span& old) { return holds(old, span); })) return;
    std::erase_if(spans, [&](const Span& old) { return holds(span, old); });
    spans.push_back(span);
  }

  Region* region_;
  Model model_;
  std::vector<Margin> strides_;
};

}  // namespace

void check_sizes(Region& region) {
  const Model model(region);
  std::set<SymbolId> sizes;
  const auto scan = [&](const Expr& expr) {
    visit(expr, [&](const Expr& node) {
      if (is_size_as_index(node) && model.is_stable(node)) sizes.insert(node->operands[0]->symbol);
    });
  };
  visit(region.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) scan(*expr);
  });
  for (const Symbol& symbol : region.symbols)
    for (const Axis& axis : symbol.axes) scan(axis.stride.value_or(Expr()));
  for (const Check& check : region.checks) scan(check.condition);
  for (const auto& [id, boxes] : region.extents) {
    for (const Box& box : boxes) {
      scan(box.when);
      for (const auto& range : box.ranges)
        if (range) scan(binary(Op::Add, range->first, range->last));
    }
  }
  for (const SymbolId id : sizes)
    add_check(region, binary(Op::LessEqual, region.read(id), max_index()),
              fmt::format("{} is too large for an index", region[id].name));
}

Expr max_index() {
  return Expr({.op = Op::Constant,
               .type = {Kind::Unsigned, 64, "unsigned long"},
               .value = std::int64_t{1} << 59,
               .text = "STENCIL_MAX_INDEX"});
}

void add_check(Region& region, const Expr& condition, const std::string& failure) {
  const bool known = std::ranges::any_of(
      region.checks, [&](const Check& check) { return check.condition == condition; });
  if (!known && constant_value(condition) != 1) region.checks.push_back({condition, failure});
}

void build_checks(Region& region) {
  CheckBuilder builder(region);
  for (const SymbolId field : region.assumptions.rows_fit) builder.check_rows(field);
  builder.check_inner_subscripts();
  builder.check_overlaps();
  builder.span_transfers();
  builder.check_strides();
  check_sizes(region);
}

}  // namespace stencilcc::passes
