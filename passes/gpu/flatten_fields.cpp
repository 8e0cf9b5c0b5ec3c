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
#include "passes/gpu/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// A view of a member, with strides that count its elements in place of its items.
SymbolId add_member_view(Region& region, SymbolId id) {
  Symbol view = region[id];
  std::string item = fmt::format("({})[0]", view.address);
  const auto elements_in_item = [&] {
    const std::string size = fmt::format("sizeof({})", item);
    const std::string element = fmt::format("sizeof({})", view.type.spelling);
    const Premise fits = {fmt::format("{} % {} == 0", size, element),
                          fmt::format("the items that hold {} are packed", view.name)};
    if (std::ranges::count(region.premises, fits.condition, &Premise::condition) == 0)
      region.premises.push_back(fits);
    return region.read(region.add({.name = view.name + "_stride",
                                   .type = wide_type(),
                                   .role = Role::External,
                                   .spelling = fmt::format("({} / ({}))", size, element)}));
  };
  const std::size_t row_axes = view.axes.size() - inner_axes(view);
  const Polynomial scale(elements_in_item());
  for (std::size_t axis = 0; axis < view.axes.size(); ++axis) {
    std::optional<Expr>& stride = view.axes[axis].stride;
    if (axis < row_axes) {
      stride = (Polynomial(*stride) * scale).expr(wide_type());
      continue;
    }
    item += view.path[axis - row_axes].member + "[0]";
    const bool holds_numbers = axis + 1 == view.axes.size() && view.path.back().member.empty();
    stride = holds_numbers ? integer(1) : elements_in_item();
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
