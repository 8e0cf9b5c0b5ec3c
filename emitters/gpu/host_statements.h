// Prints the statements around a region's launches.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "emitters/gpu/additions.h"
#include "emitters/gpu/kernels.h"
#include "emitters/gpu/launch_timers.h"

namespace stencilcc::emitters::gpu {

// For each symbol that lives on the device, `memory` has its span or view if it is transferred, and
// otherwise a void pointer.
std::string print_host_statements(const ir::Region& region, const ir::Dialect& dialect,
                                  Names& names, const std::map<ir::SymbolId, std::string>& memory,
                                  Kernels& kernels, const std::optional<LaunchTimers>& timers,
                                  const Additions& additions);

}  // namespace stencilcc::emitters::gpu
