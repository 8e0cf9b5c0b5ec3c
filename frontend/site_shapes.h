// What the translated statements are like, which decides where a site is worth having.
#pragma once

#include <span>

#include "ir/region.h"

namespace stencilcc::frontend {

// Whether a statement stores through a pointer, or reads an element that is no integer, and so no
// size.
bool uses_data(const ir::Region& region, std::span<const ir::Stmt> statements);
// Whether a statement between the nests gives an integer a value that is not known on entry.
bool reshapes(const ir::Region& region, std::size_t position);
// The loops that hold another, and whose lengths are not fixed.
int outer_loops(std::span<const ir::Stmt> block);
// Whether its loops run over a few components, and none over a grid.
bool is_slight(const ir::Region& region);
// Whether it also has too few iterations in all to pay for a kernel's entry checks.
bool is_tiny(const ir::Region& region);

}  // namespace stencilcc::frontend
