// Makes a scalar of each element of an array of sizes, so that it can be a bound or a stride.
//
//   for (i = 0; i < grid.size[1]; ++i)    =>    for (i = 0; i < size; ++i)   spelled grid.size[1]
//
// For an integer array of fixed length that the region only reads. A short innermost loop that
// takes subscripts from it, as from a permutation of components, is written out first.

#include <fmt/format.h>

#include <algorithm>
#include "ir/analysis/access.h"
#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/fission.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Such an element is there to be read on entry, whether or not the source gets to it.
bool is_fixed_table(const Symbol& array, const Access& access) {
  return array.role == Role::External && array.type.is_integer() && !access.write &&
         access.index.size() == 1 && array.axes[0].extent && array.path.empty();
}

bool is_within(const Symbol& array, const Expr& index) {
  const std::int64_t position = constant_value(index).value_or(-1);
  return position >= 0 && position < constant_value(*array.axes[0].extent).value_or(0);
}

void unroll_look_ups(Region& region, const std::map<SymbolId, bool>& qualifies) {
  constexpr std::int64_t most_trips = 16;
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      if (!loop || has_loop(loop->body) || loops(scope).empty() ||
          constant_trips(*loop).value_or(most_trips + 1) > most_trips)
        continue;
      const auto is_look_up = [&](const Expr& node) {
        return node->op == Op::Read && node->operands.size() == 1 &&
               qualifies.contains(node->symbol) && qualifies.at(node->symbol) &&
               Polynomial(node->operands[0]).as_symbol() == loop->counter;
      };
      if (std::ranges::any_of(accesses(region, loop->body, nullptr), [&](const Access& access) {
            return std::ranges::any_of(access.index,
                                       [&](const Expr& index) { return any(index, is_look_up); });
          }))
        replace(block, n, unrolled(region, block[n]));
    }
  });
}

}  // namespace

void name_fixed_elements(Region& region) {
  std::map<SymbolId, bool> qualifies;
  for (const Access& access : all_accesses(region, region.body, nullptr))
    qualifies.try_emplace(access.symbol, true).first->second &=
        is_fixed_table(region[access.symbol], access);
  if (region.platform == Platform::Host) unroll_look_ups(region, qualifies);

  std::map<std::pair<SymbolId, std::int64_t>, SymbolId> scalars;
  rewrite(region.body, [&](const Expr& node) {
    if (node->op != Op::Read || !qualifies[node->symbol] ||
        !is_within(region[node->symbol], node->operands[0]))
      return node;
    const std::int64_t position = *constant_value(node->operands[0]);
    const auto [entry, is_new] = scalars.try_emplace({node->symbol, position});
    if (is_new) {
      const Symbol& array = region[node->symbol];
      const std::string spelling = fmt::format("{}[{}]", array.spelling, position);
      entry->second = region.add({.name = array.name,
                                  .type = array.type,
                                  .role = Role::External,
                                  .sharing = array.sharing,
                                  .spelling = spelling,
                                  .address = array.sharing == Sharing::None ? "" : "&" + spelling,
                                  .through = array.through});
    }
    return region.read(entry->second);
  });
}

}  // namespace stencilcc::passes
