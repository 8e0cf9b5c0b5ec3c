// Tests an assertion on counters once, on entry. If it would fail anywhere, the original code runs,
// and fails as it always did.
//
//   for (i = 1; i < n; ++i) {                declined n > 1 && n > size
//     assert(0 <= i && i < size);    =>      for (i = 1; i < n; ++i)
//     a[i] = ...                               a[i] = ...
//
// One under a condition on data stays, unless those that were hoisted prove it.
#include <algorithm>

#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

class AssertionHoister {
 public:
  explicit AssertionHoister(Region& region) : region_(&region), model_(region) {}

  void run() {
    remove_if([&](const Expr& condition, const Scope& scope) { return hoist(condition, scope); });
    remove_if([&](const Expr& condition, const Scope& scope) {
      return model_.is_positional(condition) && (failures(condition, scope) - failing_).is_empty();
    });
    if (any_fails_) region_->decline_if(*any_fails_);
  }

 private:
  void remove_if(const std::function<bool(const Expr&, const Scope&)>& is_settled) {
    outermost_first(region_->body, nullptr, [&](Block& block, const Scope& scope) {
      std::erase_if(block, [&](const Stmt& stmt) {
        return stmt.as<Assert>() && is_settled(stmt.as<Assert>()->condition, scope);
      });
    });
  }

  // The values on entry for which it fails at some point.
  Set failures(const Expr& condition, const Scope& scope) {
    return (model_.domain(scope) & model_.may_hold(negation(condition))).exists(Model::is_counter);
  }

  bool hoist(const Expr& condition, const Scope& scope) {
    if (condition->op == Op::And)
      return hoist(condition->operands[0], scope) && hoist(condition->operands[1], scope);
    // `size_t(i) < size_t(n)` tests both ends at once.
    const auto& sides = condition->operands;
    const auto signed_value = [](const Expr& side) {
      return is_conversion(side) && side->operands[0]->type.kind == Kind::Signed &&
                     side->type.bits >= side->operands[0]->type.bits
                 ? side->operands[0]
                 : side;
    };
    if (condition->op == Op::Less && sides[0]->type.kind == Kind::Unsigned &&
        signed_value(sides[0]) != sides[0]) {
      const Expr index = convert(signed_value(sides[0]), wide_type());
      return hoist(both(binary(Op::GreaterEqual, index, integer(0)),
                        binary(Op::Less, index, convert(signed_value(sides[1]), wide_type()))),
                   scope);
    }
    if (!model_.is_positional(condition) || !model_.is_exact(under(scope, negation(condition))))
      return false;
    if (!done_.emplace(condition, scope).second) return true;
    const Set fails = failures(condition, scope);
    if (fails.is_empty() ||
        std::ranges::any_of(tested_, [&](const auto& old) { return fails.implies(old.first); }))
      return true;
    const auto test = model_.expr(fails);
    if (!test) {
      done_.erase({condition, scope});
      return false;
    }
    std::erase_if(tested_, [&](const auto& old) { return old.first.implies(fails); });
    tested_.emplace_back(fails, *test);
    Expr any_fails = boolean(false);
    failing_ = Set::nothing();
    for (const auto& [set, each] : tested_) {
      any_fails = either(any_fails, each);
      failing_ = failing_ | set;
    }
    any_fails_ = any_fails;
    return true;
  }

  Region* region_;
  Model model_;
  std::set<std::pair<Expr, Scope>> done_;
  std::vector<std::pair<Set, Expr>> tested_;
  Set failing_ = Set::nothing();
  std::optional<Expr> any_fails_;
};

}  // namespace

void hoist_assertions(Region& region) {
  if (has_effects(region.body)) AssertionHoister(region).run();
}

}  // namespace stencilcc::passes
