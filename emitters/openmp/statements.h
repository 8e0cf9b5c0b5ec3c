// Prints a region's statements as C or C++ with OpenMP.
#pragma once

#include <map>
#include <string>

#include "emitters/names.h"

namespace stencilcc::emitters::openmp {

// `spaces` names the work space that was reserved for each field that is not on the stack.
std::string print_statements(const ir::Region& region, const ir::Dialect& dialect, Names& names,
                             const std::map<ir::SymbolId, std::string>& spaces);

}  // namespace stencilcc::emitters::openmp
