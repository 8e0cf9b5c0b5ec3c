// A compiler works out `tanh(0.1)` itself, and rounds better than the C library does at run time.
// So a rewrite that puts a number in a counter's place must not let it reach such a call.
#pragma once

#include "ir/stmt.h"

namespace stencilcc::ir {

// Whether the node calls a function of the library whose last bit is not fixed by IEEE 754.
bool is_inexact_call(const Expr& node);
bool has_inexact_call(const Block& block);

// If it does, makes each floating value of the counter one that no compiler can work out.
void hide_from_folding(Block& block, SymbolId counter);

}  // namespace stencilcc::ir
