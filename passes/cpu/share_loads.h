// The part of ShareLoads that lanes use too.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes {

// Loads an element once where a store of the block stands between two reads of it. Returns how
// many it names.
int share_loads(ir::Region& region, ir::Block& body);

}  // namespace stencilcc::passes
