// Prints the functions that run a region's loops as the source has them.
#pragma once

#include "emitters/common/function.h"

namespace stencilcc::emitters {

Body print_as_written(const KernelFunction& function, const ir::Dialect& dialect);
// For `--verify`: each store is noted first, and all are undone at the end.
Body print_recorder(const KernelFunction& function, const ir::Dialect& dialect,
                    const std::set<ir::SymbolId>& inexact);

}  // namespace stencilcc::emitters
