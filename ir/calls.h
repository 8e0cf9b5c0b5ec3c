// What the Call statement is made of.
//
//   call library stencil_lib_root(n, stencil_slice(x[j, 0], 0), ...) {
//     var i = 0
//     while stencil_goes_on(i) { y[j, i] = stencil_result(y[j, i], x[j, i]) ... }
//   }
//
// Its arguments are rewritten along with its effects.
#pragma once

#include <span>
#include <string>

#include "ir/stmt.h"

namespace stencilcc::ir {

// The address of the element, less that many last subscripts.
Expr slice(const Expr& first_element, std::size_t dropped_axes);
inline bool is_slice(const Expr& expr) { return expr->intrinsic == Intrinsic::Slice; }

// A library node is a Call to a catalog's kernel.
bool is_library_node(const Stmt& stmt);
bool has_library_node(std::span<const Stmt> stmts);
// The name under which the output declares a kernel, so that it meets none of the user's.
std::string library_function(const std::string& kernel);

// In the place of a Call's function: one whose value is assigned.
Expr kept_store(const Assign& store);
std::optional<Assign> as_kept_store(const Expr& expr);

}  // namespace stencilcc::ir
