// The invariants of each stage.
#pragma once

#include "ir/region.h"

namespace stencilcc::ir {

// Throws std::logic_error, which names the broken rule and where it is broken. Takes linear time.
// Symbols that nothing refers to are not looked at.
void verify(const Region& region);

}  // namespace stencilcc::ir
