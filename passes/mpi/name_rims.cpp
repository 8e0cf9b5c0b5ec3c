// Names the bounds of a rim, once no pass needs to see what they are made of.
//
//   for (rim ...)                                for (rim ...) {
//     for (j = max(first, rim_first(...))   =>     var j_from = max(first, rim_first(...))
//                                                  for (j = j_from; ...

#include <algorithm>
#include <map>

#include "ir/walk.h"
#include "passes/mpi/distribute.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Names `to - from`, if the test for threads counts its points by that.
void name_count(Region& region, Loop& rims, SymbolId from, SymbolId to, Block& names) {
  const Expr length = binary(Op::Subtract, region.read(to), region.read(from));
  std::optional<SymbolId> count;
  const auto name_it = [&](const Expr& node) {
    if (node != length) return node;
    if (!count) {
      const std::string& old = region[to].name;
      count = region.add({.name = old.substr(0, old.rfind("_to")) + "_count", .type = wide_type()});
    }
    return region.read(*count);
  };
  rewrite(rims.body, [&](const Expr& node) {
    return node->intrinsic == Intrinsic::WorthThreads ? rewrite(node, name_it) : node;
  });
  if (count) names.push_back({Declare{*count, length}, names.back().location});
}

void name_bounds_of(Region& region, Stmt& stmt) {
  Loop* rims = stmt.as<Loop>();
  if (!rims || rims->body.empty() || !rims->body.back().as<Await>()) return;
  std::map<std::pair<std::int64_t, bool>, Declare>
      bounds;  // By level, and the first before the end.
  rewrite(rims->body, [&](const Expr& node) {
    const Expr side = without_rim(node);
    if (side == node || !mentions(node, rims->counter)) return node;
    const Polynomial other(node->operands[node->operands[0] == side ? 1 : 0]);
    const std::int64_t offset = other.constant_term();
    const Expr rim = (other - offset).expr(wide_type());
    const Expr& whole = rim->operands[2];
    if (constant_difference(side, whole) != offset) return node;
    const auto [bound, is_new] =
        bounds.try_emplace({*constant_value(rim->operands[1]), node->op == Op::Min});
    if (is_new) {
      const std::string old = whole->op == Op::Read ? region[whole->symbol].name : "rim";
      const std::string name = old.substr(0, std::min(old.rfind("_first"), old.rfind("_end"))) +
                               (node->op == Op::Max ? "_from" : "_to");
      bound->second = {region.add({.name = name, .type = wide_type()}),
                       binary(node->op, whole, rim)};
    }
    return offset_by(region.read(bound->second.symbol), offset);
  });
  Block names;
  for (const auto& [place, bound] : bounds) {
    names.push_back({bound, stmt.location});
    if (const auto from = bounds.find({place.first, false}); place.second && from != bounds.end())
      name_count(region, *rims, from->second.symbol, bound.symbol, names);
  }
  rims->body.insert(rims->body.begin(), names.begin(), names.end());
}

}  // namespace

void name_rims(Region& region) {
  if (region.distribution) modify(region.body, [&](Stmt& stmt) { name_bounds_of(region, stmt); });
}

}  // namespace stencilcc::passes
