// What all kinds of loop need.
#pragma once

#include <clang/AST/Stmt.h>

#include "ir/expr.h"

namespace stencilcc::frontend {

// Whether a loop's body returns, or breaks out of that loop.
bool leaves(const clang::Stmt* stmt, bool own_break = true);

// Without the conversions that change no value.
ir::Expr bare(ir::Expr expr);

}  // namespace stencilcc::frontend
