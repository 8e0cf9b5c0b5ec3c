// Turns what the passes assumed into the views that a kernel's guard compares.
#pragma once

#include "ir/kernel.h"

namespace stencilcc::passes {

// Whether a view can tell if different indices of the field are different elements.
bool can_view_rows(const ir::Region& region, ir::SymbolId field);

// `in_memory` are the scalars that cross by their addresses. With `of_all_results`, each field that
// is written has a view if it can, though nothing is assumed of it.
ir::Guard plan_guard(const ir::Region& region, const std::set<ir::SymbolId>& in_memory,
                     bool of_all_results);

}  // namespace stencilcc::passes
