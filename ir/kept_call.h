// A call that the output makes as the source does, though the analyses see the callee's statements.
//
//   if stencil_kept_call(solve(stencil_slice(lhs[i, 0, 0], 1), dt)) { ...the inlined body... }
//
// The condition always holds. Being opaque, it keeps the statements together, and its arguments are
// rewritten along with them. A slice is the address of its element, less that many last
// subscripts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/stmt.h"

namespace stencilcc::ir {

Expr slice(const Expr& first_element, std::size_t dropped_axes);
bool is_slice(const Expr& expr);

If keep_call(std::string function, std::vector<Expr> arguments, Block body);
// The call that the statement stands for.
std::optional<Expr> kept_call(const Stmt& stmt);

}  // namespace stencilcc::ir
