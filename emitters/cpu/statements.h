// Prints a region's statements as C or C++ with OpenMP.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "emitters/common/names.h"

namespace stencilcc::emitters::cpu {

// Takes a nest, its code, and whether a whole team runs that. Returns the code to print in its
// place.
using NestWrapper = std::function<std::string(const ir::Stmt&, const std::string&, bool)>;

// Gives the code of the statements that are another target's own.
using Extra = std::function<std::optional<std::string>(const ir::Stmt&)>;

// `spaces` names the work space that was reserved for each field that is not on the stack.
std::string print_statements(const ir::Region& region, const ir::Dialect& dialect, Names& names,
                             const std::map<ir::SymbolId, std::string>& spaces,
                             const NestWrapper& wrap = {}, const Extra& extra = {});

// The same for a region of one nest, whose comment stands elsewhere.
std::string print_sole_nest(const ir::Region& region, const ir::Dialect& dialect, Names& names,
                            const std::map<ir::SymbolId, std::string>& spaces);

}  // namespace stencilcc::emitters::cpu
