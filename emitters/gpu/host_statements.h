// Prints the statements around a region's launches.
#pragma once

#include <map>
#include <string>

#include "emitters/gpu/kernels.h"

namespace stencilcc::emitters::gpu {

// `memory` has a void pointer to the device's memory for each symbol that lives there.
std::string print_host_statements(const ir::Region& region, const ir::Dialect& dialect,
                                  Names& names, const std::map<ir::SymbolId, std::string>& memory,
                                  Kernels& kernels);

}  // namespace stencilcc::emitters::gpu
