#include "ir/kept_call.h"

#include <cstdint>
#include <utility>

namespace stencilcc::ir {

Expr slice(const Expr& first_element, std::size_t dropped_axes) {
  return call("stencil_slice", int_type(),
              {first_element, integer(static_cast<std::int64_t>(dropped_axes))});
}

bool is_slice(const Expr& expr) { return expr->op == Op::Call && expr->text == "stencil_slice"; }

If keep_call(std::string function, std::vector<Expr> arguments, Block body) {
  const Expr own = call(std::move(function), int_type(), std::move(arguments));
  return {call("stencil_kept_call", bool_type(), {own}), std::move(body), {}};
}

std::optional<Expr> kept_call(const Stmt& stmt) {
  const auto* branch = stmt.as<If>();
  if (!branch || branch->condition->op != Op::Call ||
      branch->condition->text != "stencil_kept_call")
    return std::nullopt;
  return branch->condition->operands[0];
}

}  // namespace stencilcc::ir
