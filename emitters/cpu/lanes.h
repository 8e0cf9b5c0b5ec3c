// Prints a loop whose iterations run in the lanes of explicit vectors (ir/analysis/lanes.h).
#pragma once

#include <map>
#include <optional>
#include <string>

#include "emitters/common/names.h"
#include "emitters/cpu/ending.h"
#include "ir/region.h"

namespace stencilcc::emitters {

// `spaces` names the work space of each array that is not on the stack.
std::string print_lanes(const ir::Region& region, const ir::Dialect& dialect, Names& names,
                        const std::map<ir::SymbolId, std::string>& spaces, const ir::Stmt& loop,
                        const std::optional<Ending>& ending);

}  // namespace stencilcc::emitters
