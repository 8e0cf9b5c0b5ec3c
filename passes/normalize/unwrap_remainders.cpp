// Turns the remainder in a periodic subscript into a choice, which the analyses see through and
// SplitIntervals takes out of the loop.
//
//   a[(i + 1) % n]    =>    a[i + 1 >= n ? i + 1 - n : i + 1]       where 0 <= i + 1 < 2 * n
//
// A third period is allowed for, as in (i + di + n) % n.

#include "ir/analysis/model.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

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
    const auto less = [&](std::int64_t periods) {
      return Polynomial(place) - Polynomial(period) * periods;
    };
    const auto is_below = [&](std::int64_t periods) {
      return model.proves_nonnegative(domain, Polynomial(-1) - less(periods));
    };
    const auto value = [&](std::int64_t periods) {
      return convert(less(periods).expr(node->type), node->type);
    };
    const bool has_two = is_below(2);
    if (!model.proves_nonnegative(domain, less(0)) || (!has_two && !is_below(3))) return node;
    changed = true;
    Expr first_two = select(is_nonnegative(less(1)), value(1), place);
    if (has_two) return first_two;
    return select(is_nonnegative(less(2)), value(2),
                  model.proves_nonnegative(domain, less(1)) ? value(1) : first_two);
  };
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      for (Expr* expr : expressions(stmt)) *expr = rewrite(*expr, scope, unwrap);
  });
  return changed;
}

}  // namespace stencilcc::passes
