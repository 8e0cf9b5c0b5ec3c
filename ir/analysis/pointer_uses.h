// When the source follows each of the pointers that a region's Externals are reached through.
#pragma once

#include <string>
#include <vector>

#include "ir/region.h"

namespace stencilcc::ir {

// Both conditions can be evaluated on entry. They read only through pointers that come earlier.
struct PointerUse {
  std::string pointer;
  Expr surely = boolean(false);   // If this holds, the source follows it.
  Expr perhaps = boolean(false);  // If neither holds, it does not.
};

// For Definition IR.
std::vector<PointerUse> pointer_uses(const Region& region);

}  // namespace stencilcc::ir
