// The comment above a loop nest: which source lines it does, and what was done to them.
#pragma once

#include <string>

#include "ir/region.h"

namespace stencilcc::emitters {

// Whether the loop only steps through nests that have threads, and comments, of their own.
bool is_driver(const ir::Loop& loop);

// The region's nest, if it has only one.
const ir::Stmt* sole_nest(const ir::Region& region);

// What was done to it, without its lines.
std::string nest_changes(const ir::Region& region, const ir::Stmt& nest);
// Of a loop or a launch.
std::string nest_summary(const ir::Region& region, const ir::Stmt& nest);

}  // namespace stencilcc::emitters
