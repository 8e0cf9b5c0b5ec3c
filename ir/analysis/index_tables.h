// Extents of subscripts that are looked up, as those of `a[j][east[i]]` and `a[cell[i]]` are.
//
// Such a subscript lies between the table's least and greatest entries, which Settings find on
// entry. That is one pass over the table, so it must be small beside the work: the table serves one
// axis of several, or the region does much at each point.
#pragma once

#include <set>
#include <vector>

#include "ir/analysis/access.h"
#include "ir/analysis/model.h"

namespace stencilcc::ir {

// As boxes_of(), with ranges for the subscripts that are looked up. They hold only while the tables
// stay as they are, so the caller must keep those that are added to `tables` apart from all stores.
std::vector<Box> boxes_through_tables(Region& region, Model& model,
                                      const std::vector<Access>& accesses,
                                      std::set<SymbolId>& tables);

// Whether an entry check can make sure that the tables stay as they are. If so, it is added.
bool keep_from_stores(Region& region, const std::set<SymbolId>& tables);

// Whether the symbol is one of those Settings.
bool is_extreme_entry(const Symbol& symbol);

}  // namespace stencilcc::ir
