// Prints what the host runs of a region: its checks, its copies, and its launches.
#pragma once

#include <string>
#include <vector>

#include "emitters/gpu/kernels.h"

namespace stencilcc::emitters::gpu {

std::string print_host_code(const ir::Region& region, const std::vector<ir::HostUse>& host_uses,
                            const ir::Dialect& dialect, Names names, const std::string& entry,
                            Kernels& kernels);

}  // namespace stencilcc::emitters::gpu
