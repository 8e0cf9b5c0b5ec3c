#include "ir/libm_barrier.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/walk.h"

namespace stencilcc::ir {

bool is_inexact_call(const Expr& node) {
  const bool is_complex = !node->operands.empty() && node->operands[0]->type.kind == Kind::Complex;
  return info(node->intrinsic).family == Family::Inexact ||
         (is_complex && (node->intrinsic == Intrinsic::Abs || node->intrinsic == Intrinsic::Sqrt));
}

bool has_inexact_call(const Block& block) {
  bool found = false;
  visit(block, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) found = found || any(*expr, is_inexact_call);
  });
  return found;
}

void hide_from_folding(Block& block, SymbolId counter) {
  if (!has_inexact_call(block)) return;
  const auto hidden = [&](const Expr& value) {
    const bool is_number =
        value->type.is_integer() && mentions(value, counter) && !any(value, [&](const Expr& node) {
          return node->op == Op::Read && node->symbol != counter;
        });
    return is_number ? call(Intrinsic::Unfolded, value->type, {value}) : value;
  };
  rewrite(block, [&](const Expr& node) {
    if (!is_inexact_call(node) && (!is_conversion(node) || node->type.kind != Kind::Floating))
      return node;
    std::vector<Expr> operands;
    std::ranges::transform(node->operands, std::back_inserter(operands), hidden);
    return node.with(std::move(operands));
  });
}

}  // namespace stencilcc::ir
