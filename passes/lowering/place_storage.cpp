// Decides where each local field lives, and turns its initial value into a loop. Gives each scalar
// a value.

#include "ir/layout.h"
#include "ir/walk.h"
#include "passes/lowering/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t max_stack_elements = 256;

Stmt fill_loop(Region& region, SymbolId field, const Expr& value, Location location) {
  const Expr size = *region[field].size;
  const SymbolId view = region[field].axes.size() == 1 ? field : add_flat_view(region, field);
  const SymbolId counter = region.add({.name = "n", .type = wide_type(), .role = Role::Counter});
  const Stmt store = {Assign{region.read(view, {region.read(counter)}), value}, location};
  return {Loop{counter, integer(0), convert(size, wide_type()), integer(1), {store}}, location};
}

void place(Region& region, Block& block, bool in_team, const std::set<SymbolId>& swapped) {
  for (std::size_t n = 0; n < block.size(); ++n) {
    const auto* loop = block[n].as<Loop>();
    for (Block* inner : blocks(block[n]))
      place(region, *inner, in_team || (loop && loop->schedule.threads), swapped);
    auto* declare = block[n].as<Declare>();
    if (!declare || region[declare->symbol].alias_of) continue;
    if (const Symbol& scalar = region[declare->symbol]; !scalar.is_field()) {
      // A compiler cannot always see that it is set before it is read, and would warn.
      if (!declare->value && scalar.type.kind != Kind::Complex)
        declare->value = integer(0, scalar.type);
      continue;
    }

    Symbol& field = region[declare->symbol];
    const std::int64_t size = constant_value(*field.size).value_or(0);
    if (size > 0 && size <= max_stack_elements && !swapped.contains(declare->symbol))
      field.storage = Storage::Stack;
    else
      field.storage = in_team ? Storage::PerThread : Storage::Heap;
    field.nested = false;
    if (!declare->value) continue;
    Stmt fill = fill_loop(region, declare->symbol, *declare->value, block[n].location);
    declare->value.reset();
    block.insert(block.begin() + static_cast<std::ptrdiff_t>(++n), std::move(fill));
  }
}

}  // namespace

void place_storage(Region& region) { place(region, region.body, false, swapped(region.body)); }

}  // namespace stencilcc::passes
