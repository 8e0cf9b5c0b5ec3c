#include "ir/libm_barrier.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/walk.h"

namespace stencilcc::ir {

bool is_inexact_call(const Expr& node) {
  constexpr std::array exact = {"abs",  "min",  "max",  "clamp", "copysign", "floor",
                                "ceil", "real", "imag", "sqrt",  "stencil_"};
  return node->op == Op::Call && !node->type.is_integer() && node->type.kind != Kind::Bool &&
         std::ranges::none_of(exact, [&](std::string_view name) {
           return node->text.find(name) != std::string::npos;
         });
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
    return is_number ? call("stencil_unfolded", value->type, {value}) : value;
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
