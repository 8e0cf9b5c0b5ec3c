#include "passes/rewrites/invariants.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/calls.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// `dz[k - 1]` is `dz_km1`.
std::string name_for(const Region& region, const Expr& value) {
  std::string name = region[value->symbol].name;
  for (const Expr& index : value->operands) {
    const Polynomial position(index);
    const std::int64_t offset = position.constant_term();
    if (const auto counter = (position - offset).as_symbol())
      name += "_" + region[*counter].name +
              (offset == 0 ? "" : fmt::format("{}{}", offset < 0 ? 'm' : 'p', std::abs(offset)));
    else if (position == offset && offset >= 0)
      name += fmt::format("_{}", offset);
  }
  return name == region[value->symbol].name ? name + "_value" : name;
}

}  // namespace

bool may_hoist_from(const Stmt& stmt) {
  const auto* loop = stmt.as<Loop>();
  if (!loop || has_loop(loop->body) || is_short(*loop) || loop->schedule != Schedule())
    return false;
  // An assertion may be what guards the read, and a call that is kept makes its own.
  return !has_call(loop->body) && !has_effects(loop->body);
}

bool is_invariant_load(const Model& model, const Loop& loop, const Scope& body,
                       const Access& access) {
  const Symbol& symbol = model.region()[access.symbol];
  const auto is_fixed = [&](const Expr& index) {
    return model.is_positional(index) && !mentions(index, loop.counter);
  };
  return !access.write && access.scope == body && access.index.size() == symbol.axes.size() &&
         (symbol.is_field() || symbol.sharing != Sharing::None) &&
         std::ranges::all_of(access.index, is_fixed);
}

Declare hold(Region& region, Loop& loop, const Expr& value) {
  const Expr held = region.read(region.add({.name = name_for(region, value), .type = value->type}));
  rewrite(loop.body, [&](const Expr& node) { return node == value ? held : node; });
  return {held->symbol, value};
}

}  // namespace stencilcc::passes
