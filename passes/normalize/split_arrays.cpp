// Makes a scalar of each element of a small local array whose subscripts are all constants. A loop
// can be vectorised only once it declares no array.
//
//   double q[2];                       double q_0, q_1;
//   q[0] = a[i]; q[1] = b[i];    =>    q_0 = a[i]; q_1 = b[i];

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Nothing if a subscript is no constant, or if the array's memory has another name.
std::optional<std::set<std::int64_t>> positions_in(const Region& region, SymbolId id) {
  const Symbol& array = region[id];
  const auto is_other_name = [&](const Symbol& other) {
    return other.alias_of == id || other.view_of == id;
  };
  if (array.role != Role::Local || array.axes.size() != 1 || !array.path.empty() ||
      array.alias_of || array.view_of || std::ranges::any_of(region.symbols, is_other_name) ||
      swapped(region.body).contains(id))
    return std::nullopt;
  const std::optional<Expr>& extent = array.size ? array.size : array.axes[0].extent;
  const std::int64_t length = extent ? constant_value(*extent).value_or(0) : 0;
  std::set<std::int64_t> positions;
  for (const Access& access : all_accesses(region, region.body, nullptr)) {
    if (access.symbol != id || access.index.empty()) continue;
    const std::int64_t position = constant_value(access.index[0]).value_or(-1);
    if (position < 0 || position >= length) return std::nullopt;
    positions.insert(position);
  }
  return positions;
}

}  // namespace

void split_array(Region& region, SymbolId id) {
  const auto positions = positions_in(region, id);
  if (!positions) return;
  std::map<std::int64_t, SymbolId> scalars;
  for (const std::int64_t position : *positions)
    scalars[position] = region.add(
        {.name = fmt::format("{}_{}", region[id].name, position), .type = region[id].type});
  rewrite(region.body, [&](const Expr& node) {
    if (node->op != Op::Read || node->symbol != id) return node;
    return region.read(scalars.at(*constant_value(node->operands[0])));
  });
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    const auto found = std::ranges::find_if(block, [&](const Stmt& stmt) {
      return stmt.as<Declare>() && stmt.as<Declare>()->symbol == id;
    });
    if (found == block.end()) return;
    Block parts;
    for (const auto& [position, scalar] : scalars)
      parts.push_back({Declare{scalar, found->as<Declare>()->value}, found->location,
                       parts.empty() ? found->comment : ""});
    replace(block, static_cast<std::size_t>(found - block.begin()), std::move(parts));
  });
}

}  // namespace stencilcc::passes
