// Decides where each local field lives, and turns its initial value into a loop. Gives each scalar
// a value.

#include "ir/gridtools/stages.h"
#include "ir/layout.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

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

// Who declares a field: one thread of many, or the host for a device.
enum class Owner : std::uint8_t { Region, Thread, Host };

Storage storage_for(const Symbol& field, Owner owner, bool is_pinned) {
  if (owner == Owner::Host) return Storage::Device;
  if (fits_on_stack(field) && !is_pinned && field.storage_kind.empty()) return Storage::Stack;
  return owner == Owner::Thread ? Storage::PerThread : Storage::Heap;
}

Stmt launched(Stmt fill) {
  constexpr int threads = 256;
  fill.as<Loop>()->schedule.spread = GpuMapping::Grid;
  const Location location = fill.location;
  return {Launch{.block = {threads, 1, 1}, .body = {std::move(fill)}}, location};
}

// `pinned` are those that cannot be on the stack.
void place(Region& region, Block& block, Owner owner, const std::set<SymbolId>& pinned) {
  for (std::size_t n = 0; n < block.size(); ++n) {
    const auto* loop = block[n].as<Loop>();
    const bool has_threads = block[n].as<Launch>() || (loop && loop->schedule.threads);
    if (auto* computation = block[n].as<Computation>()) {
      // GridTools places its own temporaries.
      for (Stmt& part : computation->body)
        if (auto* sweep = part.as<MultiStage>()) place(region, sweep->body, owner, pinned);
      continue;
    }
    for (Block* inner : blocks(block[n]))
      place(region, *inner, has_threads ? Owner::Thread : owner, pinned);
    auto* declare = block[n].as<Declare>();
    if (!declare) continue;
    Symbol& symbol = region[declare->symbol];
    if (symbol.alias_of || symbol.storage != Storage::Unplaced) continue;
    if (!symbol.is_field()) {
      // A compiler cannot always see that it is set before it is read, and would warn.
      if (!declare->value && symbol.type.kind != Kind::Complex)
        declare->value = integer(0, symbol.type);
      continue;
    }

    symbol.storage = storage_for(symbol, owner, pinned.contains(declare->symbol));
    symbol.nested = false;
    if (!declare->value) continue;
    Stmt fill = fill_loop(region, declare->symbol, *declare->value, block[n].location);
    declare->value.reset();
    block.insert(block.begin() + static_cast<std::ptrdiff_t>(++n),
                 owner == Owner::Host ? launched(std::move(fill)) : std::move(fill));
  }
}

}  // namespace

bool fits_on_stack(const Symbol& field) {
  const std::int64_t size = field.size ? constant_value(*field.size).value_or(0) : 0;
  return size > 0 && size <= max_stack_elements;
}

void place_storage(Region& region) {
  std::set<SymbolId> pinned = swapped(region.body);
  pinned.merge(fields_of_stages(region));
  place(region, region.body, region.on_device() ? Owner::Host : Owner::Region, pinned);
}

}  // namespace stencilcc::passes
