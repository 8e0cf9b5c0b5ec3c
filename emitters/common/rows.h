// The entry checks on tables of rows.
#pragma once

#include <map>
#include <string>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters {

// Walks each table that an overlap test names, and makes the tests in which a table takes part.
// `spans` has the names of the other symbols' spans.
std::string print_row_checks(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                             const std::string& entry, std::map<ir::SymbolId, std::string> spans);

}  // namespace stencilcc::emitters
