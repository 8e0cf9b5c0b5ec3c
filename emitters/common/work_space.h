// Prints what a region on the host works out and obtains once its entry checks are made.
#pragma once

#include <map>
#include <string>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters {

struct WorkSpace {
  std::string text;                            // Declares the Settings too.
  std::map<ir::SymbolId, std::string> spaces;  // For each field that is not on the stack.
};

// The space that STENCIL_PARTS takes for an array of that name.
inline std::string space_of(const std::string& array) { return "stencil_space_" + array; }

WorkSpace print_work_space(const ir::Region& region, const ExpressionPrinter& print, Names& names);

}  // namespace stencilcc::emitters
