// Turns jumps into conditions.
#pragma once

#include "ir/region.h"

namespace stencilcc::frontend {

// Each `flag = true` in the block stands for a jump to its end. Afterwards nothing runs after one:
//
//   if (c) { skip = true; }            if (c) { skip = true; }
//   a[i] = 0;                    =>    else { a[i] = 0; }
void honour_jumps(const ir::Region& region, ir::Block& block, ir::SymbolId flag);

// Declares the flag at the head of the block, or removes it if nothing there tests it.
// Returns whether it stayed.
bool settle_flag(ir::Block& block, ir::SymbolId flag, ir::Location location);

}  // namespace stencilcc::frontend
