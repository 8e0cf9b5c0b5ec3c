#include "ir/analysis/tables.h"

#include <algorithm>
#include <map>

#include <functional>
#include "ir/analysis/extents.h"
#include "ir/layout.h"
#include "ir/path.h"

namespace stencilcc::ir {
namespace {

// More items than any container has. The checks stop at its size.
constexpr std::int64_t whole_row = std::int64_t{1} << 59;

Value entry(std::size_t axis) { return Value::variable(Model::element(axis)); }

// The entries that the source surely reads, and those that lie between two of them in one array.
Set readable_entries(Model& model, std::size_t depth, const std::vector<Access>& accesses) {
  Set certain = Set::nothing();
  std::set<std::pair<Scope, std::vector<Expr>>> seen;
  for (Access access : accesses) {
    access.index.resize(depth);
    if (seen.emplace(access.scope, access.index).second && model.is_exact(access.scope) &&
        std::ranges::all_of(access.index,
                            [&](const Expr& index) { return model.value(index).has_value(); }))
      certain = certain | touched(model, access).exists(Model::is_counter);
  }
  const Variable last = Model::element(depth - 1);
  const Set other = certain.renamed([&](const Variable& variable) {
    return variable == last ? Model::primed(variable) : variable;
  });
  const Value position = Value::variable(Model::primed(last));
  return (other & (position <= entry(depth - 1))).exists(Model::is_primed) &
         (other & (position >= entry(depth - 1))).exists(Model::is_primed);
}

bool lies_within(Model& model, const Box& box, std::size_t depth, const Set& entries) {
  Set points = model.facts() & model.may_hold(box.when);
  for (std::size_t axis = 0; axis < depth; ++axis) {
    const std::optional<Range>& range = box.ranges[axis];
    const auto first = range ? model.value(range->first) : std::nullopt;
    const auto last = range ? model.value(range->last) : std::nullopt;
    if (!first || !last) return false;
    points = points & (entry(axis) >= *first) & (entry(axis) <= *last);
  }
  return points.implies(entries);
}

// What one call may read of a member such as `double* tracers[4]` is there in every call.
bool is_in_fixed_array(Model& model, const Symbol& field, const Box& box, const Set& entries) {
  const std::optional<Range>& range = box.ranges[0];
  return table_axes(field) == 1 && field.path[0].holder == Holder::Array && range &&
         constant_value(range->first) && constant_value(range->last) &&
         lies_within(model, box, 1, entries.exists(std::not_fn(Model::is_element)));
}

// A box around nests of different sizes also stands for calls in which all of them are empty.
Expr any_runs(Model& model, const std::vector<Access>& accesses) {
  Set runs = Set::nothing();
  std::set<Scope> seen;
  for (const Access& access : accesses)
    if (seen.insert(access.scope).second)
      runs = runs | model.domain(access.scope).exists(Model::is_counter);
  return model.expr(runs).value_or(boolean(true));
}

}  // namespace

std::vector<Box> table_boxes(Model& model, const Symbol& field, const std::vector<Access>& written,
                             const std::vector<Access>& ranged) {
  const std::size_t depth = table_axes(field);
  const bool sized = std::ranges::all_of(std::span(field.path).first(depth), [](const Step& step) {
    return step.holder == Holder::Container;
  });
  if (sized) return boxes_of(model, ranged);

  // One box around a stencil in a table of tables would hold corners that it never reads.
  std::map<std::vector<std::int64_t>, std::vector<Access>> by_offset;
  for (const Access& access : ranged) {
    std::vector<std::int64_t> offset;
    for (std::size_t axis = 0; axis + 1 < depth; ++axis)
      offset.push_back(Polynomial(access.index[axis]).folded().constant_term());
    by_offset[offset].push_back(access);
  }
  const Set entries = readable_entries(model, depth, written);
  std::vector<Box> boxes;
  for (const auto& [offset, accesses] : by_offset) {
    std::optional<Expr> runs;
    for (Box& box : boxes_of(model, accesses)) {
      if (!is_in_fixed_array(model, field, box, entries) &&
          !lies_within(model, box, depth, entries)) {
        if (!runs) runs = any_runs(model, accesses);
        box.when = both(box.when, *runs);
        if (!lies_within(model, box, depth, entries)) box.ranges[0].reset();
      }
      boxes.push_back(std::move(box));
    }
  }
  return boxes;
}

bool is_known(const Symbol& field, const Box& box) {
  const std::size_t depth = table_axes(field);
  const bool sized_rows = depth > 0 && field.path[depth].holder == Holder::Container;
  return std::ranges::all_of(
      std::span(box.ranges).first(sized_rows ? depth : box.ranges.size() - inner_axes(field)),
      [](const auto& range) { return range.has_value(); });
}

}  // namespace stencilcc::ir
