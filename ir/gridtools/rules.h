// The rules of GridTools that GridTools does not check.
#pragma once

#include <string>

#include "ir/region.h"

namespace stencilcc::ir {

// The first rule that a computation breaks, as a phrase; empty if it keeps them all.
std::string broken_rule(const Region& region, const Computation& computation);

// Backends may run those together, a level at a time.
bool has_adjacent_parallel_sweeps(const Computation& computation);

}  // namespace stencilcc::ir
