// Takes a running minimum or maximum over several values apart, into updates that are recognised.
//
//   m = max(max(m, a), b)    =>    m = max(m, a);  m = max(m, b)
#include <algorithm>

#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_extreme(const Expr& expr) {
  using enum Intrinsic;
  const Intrinsic function = expr->intrinsic;
  return function == Min || function == Max || function == Fmin || function == Fmax;
}

// The update that can go before the store, which is left with the rest.
std::optional<Assign> take_first_update(const Region& region, Assign& store) {
  const SymbolId scalar = store.target->symbol;
  if (region[scalar].is_field() || region[scalar].sharing != Sharing::None ||
      !is_extreme(store.value))
    return std::nullopt;
  std::vector<Expr> operands = store.value->operands;
  const auto has_scalar = [&](const Expr& operand) { return mentions(operand, scalar); };
  const auto inner = std::ranges::find_if(operands, has_scalar);
  if (std::ranges::count_if(operands, has_scalar) != 1 || !is_extreme(*inner) ||
      (*inner)->type != store.target->type)
    return std::nullopt;
  Assign first{store.target, std::exchange(*inner, store.target)};
  store.value = store.value.with(std::move(operands));
  return first;
}

}  // namespace

void unchain_extremes(Region& region) {
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (auto stmt = block.begin(); stmt != block.end();) {
      auto* store = stmt->as<Assign>();
      if (const auto first = store ? take_first_update(region, *store) : std::nullopt)
        stmt = block.insert(stmt, {*first, stmt->location, std::exchange(stmt->comment, "")});
      else
        ++stmt;
    }
  });
}

}  // namespace stencilcc::passes
