// Makes a scalar of each element of an array of sizes, so that it can be a bound or a stride.
//
//   for (i = 0; i < grid.size[1]; ++i)    =>    for (i = 0; i < size; ++i)   spelled grid.size[1]
//
// For an integer array of fixed length that the region only reads, and only at constant indices.

#include <fmt/format.h>

#include "ir/analysis/access.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Such an element is there to be read on entry, whether or not the source gets to it.
bool is_fixed_element(const Symbol& array, const Access& access) {
  if (array.role != Role::External || !array.type.is_integer() || access.write ||
      access.index.size() != 1 || !array.axes[0].extent || !array.path.empty())
    return false;
  const std::int64_t position = constant_value(access.index[0]).value_or(-1);
  return position >= 0 && position < constant_value(*array.axes[0].extent).value_or(0);
}

}  // namespace

void name_fixed_elements(Region& region) {
  std::map<SymbolId, bool> qualifies;
  for (const Access& access : all_accesses(region, region.body, nullptr))
    qualifies.try_emplace(access.symbol, true).first->second &=
        is_fixed_element(region[access.symbol], access);

  std::map<std::pair<SymbolId, std::int64_t>, SymbolId> scalars;
  rewrite(region.body, [&](const Expr& node) {
    if (node->op != Op::Read || !qualifies[node->symbol]) return node;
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
