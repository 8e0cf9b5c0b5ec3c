// Which of the host's loops may have their launches replayed as a graph.
#pragma once

#include "ir/stmt.h"

namespace stencilcc::emitters {

// Whether the statement is a loop that gives the GPU launches and nothing else, and never waits for
// it. The run-time header may then hold launches back until the loop ends.
bool only_launches(const ir::Stmt& stmt);

}  // namespace stencilcc::emitters
