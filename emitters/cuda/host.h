// Prints what the host runs of a region: its checks, its copies, and its launches.
#pragma once

#include <string>
#include <vector>

#include "emitters/cuda/kernels.h"

namespace stencilcc::emitters::cuda {

std::string print_host_code(const ir::Region& region, const std::vector<ir::HostUse>& host_uses,
                            const ir::Dialect& dialect, Names names, const std::string& entry,
                            Kernels& kernels);

// The statement that makes the region's memory fit for its original code.
std::string print_return_to_host(const ir::Region& region, const std::string& entry);

}  // namespace stencilcc::emitters::cuda
