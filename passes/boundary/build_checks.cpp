// The checks on entry that the guard cannot make from views.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/margins.h"
#include "ir/layout.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/boundary/guard.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

void check_rows(Region& region, Model& model) {
  for (const SymbolId field : region.assumptions.rows_fit)
    if (!can_view_rows(region, field))
      add_check(region, rows_fit(model, region[field], region.extents.at(field)).value(),
                fmt::format("the rows of {} run into each other", region[field].name));
}

// Views and the separation of members rest on this, and a pointer may be used to run past a row.
void check_inner_subscripts(Region& region, Model& model) {
  for (const auto& [id, boxes] : region.extents) {
    const Symbol& field = region[id];
    std::vector<Margin> margins;
    for (std::size_t axis = field.axes.size() - inner_axes(field); axis < field.axes.size();
         ++axis) {
      for (const Box& box : boxes) {
        const std::optional<Range>& range = box.ranges[axis];
        if (!range) continue;
        add_margin(model, {box.when, Polynomial(range->first)}, margins);
        add_margin(model,
                   {box.when, Polynomial(*field.axes[axis].extent) - 1 - Polynomial(range->last)},
                   margins);
      }
    }
    add_check(region, all_hold(margins),
              fmt::format("a subscript of {} leaves its array", field.name));
  }
}

// Copies to a device and between ranks go through memory in rising order.
void check_strides(Region& region, Model& model) {
  std::vector<Margin> margins;
  for (const auto& [id, boxes] : region.extents)
    if (region[id].role == Role::External && !region[id].nested)
      for (const Box& box : boxes)
        for (const Axis& axis : region[id].axes)
          add_margin(model, {box.when, Polynomial(*axis.stride)}, margins);
  add_check(region, all_hold(margins), "a stride is negative");
}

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
  Model model(region);
  check_rows(region, model);
  check_inner_subscripts(region, model);
  if (region.platform != Platform::Host || region.distribution) check_strides(region, model);
  check_sizes(region);
}

}  // namespace stencilcc::passes
