// The types through which a kernel reads the user's arrays of structs, and their tables of rows.
//
//   cells[c].speeds[k]    =>    typedef struct { char gap_0[8]; double speeds[9]; } cells_item;
#pragma once

#include "emitters/common/expressions.h"
#include "ir/kernel.h"

namespace stencilcc::emitters {

// Appends the typedefs for a parameter whose fields have paths, and has those paths name their
// members. Returns the type of one item.
std::string declare_items(ir::Region& region, const std::set<ir::SymbolId>& members,
                          const std::string& name, const ExpressionPrinter& print, Names& names,
                          std::string& typedefs);

}  // namespace stencilcc::emitters
