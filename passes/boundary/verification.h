// `--verify`: decides which results may differ from the source's in their last bits.
#pragma once

#include <set>

#include "ir/region.h"

namespace stencilcc::passes {

// Symbols of `region`, which is the source's: its regrouped reductions, the results of the inexact
// catalog kernels in `tuned`, and all that is computed from them.
std::set<ir::SymbolId> inexact_results(const ir::Region& region, const ir::Region& tuned);

}  // namespace stencilcc::passes
