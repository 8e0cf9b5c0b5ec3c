// A rough price for work, in units of one addition or one load from the first-level cache.
#pragma once

#include <cstdint>

#include "ir/region.h"

namespace stencilcc::ir {

// Subscripts and other integer arithmetic are free.
std::int64_t cost(const Expr& expr);
// Of one pass through the statements, counting each loop's body once.
std::int64_t cost(const Block& block);
// Whether the node is a call that no few instructions can do, such as one to `exp`.
bool is_library_call(const Expr& node);

}  // namespace stencilcc::ir
