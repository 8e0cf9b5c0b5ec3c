// Has the loop within a hand-written tile count along the whole axis, so that the tile's number
// leaves the subscripts.
//
//   for (t = 0; t < tiles; ++t)                for (t = 0; t < tiles; ++t)
//     for (e = 0; e < length(t); ++e)    =>      for (e = 4 * t; e < 4 * t + length(t); ++e)
//       b[4 * t + e] = a[4 * t + e + 1];           b[e] = a[e + 1];
//
// Always legal, as only the counter's values change.

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// How many of the inner loop's steps one of the outer's makes up, in the first subscript with both.
std::optional<std::int64_t> tile_length(const Region& region, SymbolId tiles, const Loop& inner) {
  for (const Access& access : accesses(region, inner.body, nullptr))
    for (const Expr& index : access.index) {
      const auto far = Polynomial(index).folded().coefficient(tiles);
      const auto near = Polynomial(index).folded().coefficient(inner.counter);
      if (!far || !near || *far == 0 || *near == 0) continue;
      const std::int64_t length = far->content() / near->content();
      return length > 1 && *far == *near * length ? std::optional(length) : std::nullopt;
    }
  return std::nullopt;
}

// A point's few components are also counted so, by a loop that is the same for every point.
bool is_tile(const Loop& inner, const std::vector<Header>& outer, std::size_t n,
             std::int64_t length) {
  constexpr std::int64_t most_components = 7;
  return mentions(inner.bound, outer[n].counter) ||
         (n + 1 < outer.size() && length > most_components &&
          Polynomial(trip_count(header(inner))).as_constant() == length);
}

void count_across(Region& region, Model& model, Stmt& stmt, const Scope& scope) {
  const std::vector<Header> outer = loops(scope);
  const Loop& inner = *stmt.as<Loop>();
  if (constant_value(inner.step) != 1 || region[inner.counter].type.kind != Kind::Signed ||
      !model.is_positional(inner.first) || !model.is_positional(inner.bound))
    return;
  for (std::size_t n = 0; n < outer.size(); ++n) {
    const SymbolId tiles = outer[n].counter;
    if (constant_value(outer[n].step) != 1 || region[tiles].type.kind != Kind::Signed ||
        mentions(inner.first, tiles))
      continue;
    const auto length = tile_length(region, tiles, inner);
    if (!length || !is_tile(inner, outer, n, *length)) continue;
    const Polynomial origin = Polynomial(region.read(tiles)) * *length;
    Loop shifted = inner;
    Symbol counter = region[inner.counter];
    counter.type = wide_type();
    shifted.counter = region.add(std::move(counter));
    shifted.first = (origin + Polynomial(inner.first)).expr(wide_type());
    shifted.bound = (origin + Polynomial(inner.bound)).expr(wide_type());
    const Expr within = (Polynomial(region.read(shifted.counter)) - origin).expr();
    substitute_counters(shifted.body, {{inner.counter, within}});
    // The source may have named the tile's length, and the sum of the two is to cancel.
    rewrite(shifted.body, [&](const Expr& node) {
      if (node->type.kind != Kind::Signed || !mentions(node, tiles)) return node;
      const Polynomial value = Polynomial(node).folded().map_atoms([&](const Expr& atom) {
        return Polynomial(is_conversion(atom) && atom->operands[0] == within ? within : atom);
      });
      return value.mentions(tiles) ? node : convert(value.expr(), node->type);
    });
    if (uses(shifted.body).contains(tiles)) continue;
    stmt.node = std::move(shifted);
    return;
  }
}

}  // namespace

void count_across_tiles(Region& region) {
  Model model(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) count_across(region, model, stmt, scope);
  });
}

}  // namespace stencilcc::passes
