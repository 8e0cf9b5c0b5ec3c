// Prints what a region does itself: its entry checks, its ordinary loops and its calls of stages.
#pragma once

#include <string>

#include "emitters/gridtools/computations.h"

namespace stencilcc::emitters::gridtools {

// It ends with an `if` that has no `else`.
std::string print_host_code(const ir::Region& region, const ir::Dialect& dialect, Names names,
                            const std::string& entry, Computations& computations);

// Makes sure that the original code can reach the region's fields.
std::string print_before_original(const ir::Region& region, const std::string& entry);

}  // namespace stencilcc::emitters::gridtools
