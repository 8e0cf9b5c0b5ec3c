// Removes what is not needed.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes {

// Removes local scalars that nothing reads, unused declarations, and what that leaves empty.
// Only symbols declared in the block are considered. Returns whether it removed anything.
bool remove_unused(const ir::Region& region, ir::Block& block);

// Moves each scalar's declaration down to its first use, and into it if that sets it.
void join_declarations(const ir::Region& region, ir::Block& block);
void remove_stores(const ir::Region& region, ir::Block& block, ir::SymbolId field);

}  // namespace stencilcc::passes
