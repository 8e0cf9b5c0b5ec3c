// Prints the timers of `--profile`.
#pragma once

#include <map>
#include <string>

#include "emitters/common/emitter.h"
#include "emitters/common/names.h"
#include "emitters/cpu/statements.h"

namespace stencilcc::emitters::cpu {

// Gives the body the region's statements with a timer around each nest, and one for the whole site.
void add_timed_statements(const ir::Region& region, const ir::Dialect& dialect, Names& names,
                          const std::map<ir::SymbolId, std::string>& spaces,
                          const Profiling& profiling, Body& body, const Extra& extra = {});

}  // namespace stencilcc::emitters::cpu
