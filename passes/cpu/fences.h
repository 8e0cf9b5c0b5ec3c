// Streaming stores are not ordered with later ones, so a fence follows the loop that makes them. As
// it waits for memory, a thread of a team has one only after its whole share of a nest.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes {

bool has_streaming_stores(const ir::Stmt& stmt);
void add_fences(ir::Region& region);

}  // namespace stencilcc::passes
