// Runs the loops with which an accessor of any rank works out its offset, so that what is left is a
// polynomial in the indices.
//
//   const int at[] = {j, i};
//   for (r = 0; r < 2; ++r) offset += at[r] * strides[r];    =>    offset += j * strides[0];
//                                                                  offset += i * strides[1];
#include <algorithm>

#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/fission.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

constexpr std::int64_t most_axes = 8;

bool is_index_list(const Symbol& symbol) {
  return symbol.type.is_integer() && symbol.axes.size() == 1 && symbol.axes[0].extent &&
         symbol.entries.empty() && symbol.path.empty() &&
         constant_value(*symbol.axes[0].extent).value_or(most_axes + 1) <= most_axes;
}

// Whether the loop only moves integers between such lists and its own variables.
bool is_index_code(const Region& region, const Stmt& stmt) {
  const auto* loop = stmt.as<Loop>();
  if (!loop || has_loop(loop->body) || constant_trips(*loop).value_or(most_axes + 1) > most_axes)
    return false;
  const Uses used = uses(loop->body);
  const auto is_list = [&](SymbolId id) { return is_index_list(region[id]); };
  const auto is_plain = [&](SymbolId id) {
    return is_list(id) || (!region[id].is_field() && region[id].type.kind != Kind::Floating);
  };
  const auto is_local = [&](SymbolId id) { return region[id].role == Role::Local && is_plain(id); };
  return std::ranges::any_of(used.read, is_list) && std::ranges::all_of(used.read, is_plain) &&
         std::ranges::all_of(used.written, is_local);
}

}  // namespace

void evaluate_index_code(Region& region) {
  if (std::ranges::none_of(region.symbols, is_index_list)) return;
  substitute_constants(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;)
      if (is_index_code(region, block[n])) replace(block, n, unrolled(region, block[n]));
  });
  substitute_constants(region);
  for (const SymbolId id : declared(region.body))
    if (is_index_list(region[id])) split_array(region, id);
}

}  // namespace stencilcc::passes
