// Turns the remainder in a periodic subscript into a choice, which the analyses see through and
// SplitIntervals takes out of the loop.
//
//   a[(i + 1) % n]    =>    a[i + 1 >= n ? i + 1 - n : i + 1]       where 0 <= i + 1 < 2 * n

#include "ir/analysis/model.h"
#include "ir/walk.h"
#include "passes/lowering/steps.h"

namespace stencilcc::passes {
using namespace ir;

bool unwrap_remainders(Region& region) {
  Model model(region);
  bool changed = false;
  const ScopedRewriter unwrap = [&](const Expr& node, const Scope& scope) {
    if (node->op != Op::Remainder || node->type.kind != Kind::Signed) return node;
    const Expr& place = node->operands[0];
    const Expr& period = node->operands[1];
    constexpr std::int64_t least_period = 16;  // A shorter one is a colour or a level.
    if (!model.is_positional(place) || model.is_stable(place) || !model.is_stable(period) ||
        constant_value(period).value_or(least_period) < least_period)
      return node;
    const Set domain = model.domain(scope);
    if (!model.proves_nonnegative(domain, Polynomial(place)) ||
        !model.proves_nonnegative(domain, Polynomial(period) * 2 - Polynomial(place) - 1))
      return node;
    changed = true;
    const Polynomial wrapped = Polynomial(place) - Polynomial(period);
    return select(is_nonnegative(wrapped), convert(wrapped.expr(node->type), node->type), place);
  };
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      for (Expr* expr : expressions(stmt)) *expr = rewrite(*expr, scope, unwrap);
  });
  return changed;
}

}  // namespace stencilcc::passes
