// Writes out a loop over the directions of a grid, where the direction shapes the nests within it.
//
//   for (dir = 0; dir < 2; ++dir) {                  for (j = 0; j < nj; ++j)
//     int di = dir == 0, dj = dir == 1;                for (i = 0; i < ni + 1; ++i) ...
//     for (j = 0; j < nj + dj; ++j)            =>    for (j = 0; j < nj + 1; ++j)
//       for (i = 0; i < ni + di; ++i) ...              for (i = 0; i < ni; ++i) ...
//   }
//
// Otherwise each field's extents would have a case for each direction and each empty axis, which
// are slow to work with. Legal as UnrollOffsets is.

#include <fmt/format.h>

#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/fission.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Whether a bound within the loop depends on which value its counter is equal to.
bool chooses_bounds(const Loop& loop) {
  std::set<SymbolId> flags;
  const auto is_chosen = [&](const Expr& value) {
    return any(value, [&](const Expr& node) {
      if (node->op == Op::Equal || node->op == Op::NotEqual) return mentions(node, loop.counter);
      return node->op == Op::Read && flags.contains(node->symbol);
    });
  };
  bool found = false;
  visit(loop.body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>();
        declare && declare->value && is_chosen(*declare->value))
      flags.insert(declare->symbol);
    if (const auto* inner = stmt.as<Loop>(); inner && has_loop(inner->body))
      found = found || is_chosen(inner->first) || is_chosen(inner->bound);
  });
  return found;
}

}  // namespace

void unroll_directions(Region& region, Context& context) {
  constexpr std::int64_t most_directions = 3;
  constexpr std::int64_t most_statements = 400;
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      if (!loop || !loop->hints.empty() || loop->directive != Directive::None ||
          !chooses_bounds(*loop) ||
          constant_trips(*loop).value_or(most_directions + 1) > most_directions ||
          statement_count(loop->body) > most_statements)
        continue;
      context.applied(block[n].location,
                      fmt::format("the {} loop is written out, once for each direction",
                                  region[loop->counter].name));
      replace(block, n, unrolled(region, block[n]));
    }
  });
}

}  // namespace stencilcc::passes
