// Prints the timers of `--profile`.
#pragma once

#include <map>
#include <string>

#include "emitters/common/names.h"

namespace stencilcc::emitters::cpu {

// Declares `profile`, which times the region up to the end of the block.
std::string print_region_timer(const ir::Region& source, const std::string& file,
                               const std::string& profile, const std::string& entry);

// Like print_statements, with a timer around each nest. `source` is the region before any pass.
std::string print_timed_statements(const ir::Region& region, const ir::Dialect& dialect,
                                   Names& names, const std::map<ir::SymbolId, std::string>& spaces,
                                   const ir::Region& source, const std::string& profile);

}  // namespace stencilcc::emitters::cpu
