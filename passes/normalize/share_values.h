// Gives a value that a block defines twice one name.
#pragma once

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// Works on the block and those inside it, adds what it assumes to `assumptions`, and returns how
// many definitions it removed.
int share_values(ir::Dependences& dependences, ir::Block& block, ir::Assumptions& assumptions);

}  // namespace stencilcc::passes
