// A kernel sees each field as a pointer to numbers, since it can name neither a variable-length
// array's type nor a struct of a C file.
//
//   a[j][i]                =>    a[j * ni + i]
//   cells[c].speeds[k]     =>    speeds[c * cells_stride + k]

#include <fmt/format.h>

#include <algorithm>

#include "ir/path.h"
#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/boundary/steps.h"
#include "passes/gpu/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// A view of a member, with strides that count its elements in place of its items.
SymbolId add_member_view(Region& region, SymbolId id) {
  Symbol view = region[id];
  const std::int64_t size = view.type.bits / 8;
  const std::function<Polynomial(std::size_t)> elements_in_item = [&](std::size_t step) {
    const std::size_t next = view.axes.size() - view.path.size() + step + 1;
    if (view.path[step].bytes == 0)
      return Polynomial(*view.axes[next].extent) * elements_in_item(step + 1);
    add_check(region, boolean(view.path[step].bytes % size == 0),
              fmt::format("the items that hold {} are packed", view.name));
    return Polynomial(view.path[step].bytes / size);
  };
  const std::size_t row_axes = view.axes.size() - inner_axes(view);
  for (std::size_t axis = 0; axis < view.axes.size(); ++axis) {
    std::optional<Expr>& stride = view.axes[axis].stride;
    stride = (axis < row_axes ? Polynomial(*stride) * elements_in_item(0)
                              : elements_in_item(axis - row_axes + 1))
                 .expr(wide_type());
  }
  view.view_of = region.owner(id);
  view.path.clear();
  view.item.clear();
  view.index_type = wide_type();
  return region.add(std::move(view));
}

SymbolId add_pointer_view(Region& region, SymbolId id) {
  Symbol view = region[id];
  view.view_of = region.owner(id);
  view.nested = false;
  if (view.axes.size() > 1) view.index_type = wide_type();
  return region.add(std::move(view));
}

}  // namespace

void flatten_fields(Region& region, Block& block) {
  std::map<SymbolId, SymbolId> views;
  rewrite(block, [&](const Expr& node) {
    if (node->op != Op::Read) return node;
    const Symbol& field = region[node->symbol];
    if (field.storage == Storage::Shared || (!field.nested && field.path.empty())) return node;
    const auto [entry, is_new] = views.try_emplace(node->symbol);
    if (is_new)
      entry->second = (field.nested ? add_pointer_view : add_member_view)(region, node->symbol);
    return region.read(entry->second, node->operands);
  });
}

}  // namespace stencilcc::passes
