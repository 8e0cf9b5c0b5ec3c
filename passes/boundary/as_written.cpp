// The source's own loops as a kernel function. It stands in for the user's where their compiler
// would fuse a helper's arithmetic, and it tells `--verify` which elements are stored to.
#include <algorithm>
#include "ir/analysis/dependence.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;

namespace {

// A loop's ends are exact numbers, which its own counter may not hold.
void widen_counter(Region& region, Loop& loop) {
  for (Expr* end : {&loop.first, &loop.bound})
    if ((*end)->type.kind == Kind::Unsigned)
      *end =
          convert((*end)->type.bits == 64 ? binary(Op::Min, *end, max_index()) : *end, wide_type());
  Type& type = region[loop.counter].type;
  if (type.kind == Kind::Signed && type.bits >= 32) return;
  type = wide_type();
  substitute(loop.body, {{loop.counter, region.read(loop.counter)}});
}

}  // namespace

Region as_written(Region region) {
  modify(region.body, [&](Stmt& stmt) {
    if (auto* loop = stmt.as<Loop>()) widen_counter(region, *loop);
  });
  const std::set<SymbolId> stored = assigned(region.body);
  for (const SymbolId id : region.ids()) {
    Symbol& symbol = region[id];
    if (symbol.is_field() && region.stage == Stage::Definition) set_strides_of_array(symbol);
    symbol.entries.clear();
    symbol.is_reentered = false;
    if (!symbol.is_field() && !symbol.address.empty() && symbol.type.kind != Kind::Pointer)
      symbol.may_change = std::ranges::any_of(
          stored, [&](SymbolId target) { return may_overlap(region, id, target); });
  }
  region.platform = Platform::Host;
  region.distribution.reset();
  region.assumptions = {};
  region.checks.clear();
  region.small.reset();
  region.stage = Stage::Oir;
  place_storage(region);
  return region;
}

}  // namespace stencilcc::passes
