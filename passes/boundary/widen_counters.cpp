// Makes the int counters of a nest wide, if one of its loops already counts so, as a tile's does.
//
//   for (long j_tile ...)                      for (long j_tile ...)
//     for (int j = j_tile; ...)          =>      for (long j = j_tile; ...)
//       out[j, i] = in[j - 1, i];                  out[j, i] = in[j - 1, i];
//
// An int that is narrowed from a long may wrap, so a compiler works its addresses out anew in each
// iteration. With a long it steps them. A counter that is also used as a number stays as it is.

#include <algorithm>

#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/boundary/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool compares_indices(const Expr& node) {
  return is_comparison(node->op) && std::ranges::all_of(node->operands, [](const Expr& side) {
           return side->type == int_type() || side->type == wide_type();
         });
}

void widen(Region& region, Stmt& stmt) {
  const SymbolId narrow = stmt.as<Loop>()->counter;
  Symbol counter = region[narrow];
  counter.type = wide_type();
  const Expr wider = region.read(region.add(std::move(counter)));
  const Expr narrowed = convert(wider, int_type());
  Block wide_loop = {stmt};
  wide_loop[0].as<Loop>()->counter = wider->symbol;
  substitute_counters(wide_loop, {{narrow, wider}});

  const auto plain = [&](const Expr& side) {
    const auto offset = constant_difference(side, narrowed);
    return offset ? offset_by(wider, *offset) : side;
  };
  rewrite(wide_loop, [&](const Expr& node) {
    if (node->op == Op::Convert && node->type == wide_type() && node->operands[0] == narrowed)
      return Expr(wider);
    if (!compares_indices(node) || !mentions(node, wider->symbol)) return node;
    return binary(node->op, plain(node->operands[0]), plain(node->operands[1]));
  });
  bool is_number = false;
  rewrite(wide_loop, [&](const Expr& node) {
    is_number = is_number || node == narrowed;
    return node;
  });
  if (!is_number) stmt = std::move(wide_loop[0]);
}

bool counts_wide(const Region& region, const Stmt& nest) {
  bool found = false;
  visit(nest, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    found = found ||
            (loop && (region[loop->counter].type == wide_type() || loop->schedule.line_lanes > 0));
  });
  return found;
}

void widen_in(Region& region, Block& block, bool is_mixed) {
  for (Stmt& stmt : block) {
    const auto* loop = stmt.as<Loop>();
    if (loop && loop->schedule.in_lanes) continue;
    const bool is_wanted = is_mixed || (loop && counts_wide(region, stmt));
    const bool is_tiles = loop && region[loop->counter].type == wide_type();
    for (Block* inner : blocks(stmt)) widen_in(region, *inner, is_mixed || is_tiles);
    if (loop && is_wanted && region[loop->counter].type == int_type() &&
        loop->schedule.kind.empty())
      widen(region, stmt);
  }
}

}  // namespace

void widen_counters(Region& region) { widen_in(region, region.body, false); }

}  // namespace stencilcc::passes
