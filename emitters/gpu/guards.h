// Prints what keeps the host's code from using memory that is on the device, or out of date.
#pragma once

#include <string>
#include <vector>

#include "ir/site.h"

namespace stencilcc::emitters::gpu {

// For the scalars that the host reads. One that lives on the device may be there to begin with.
std::string print_expect_on_host(const ir::Region& region, const std::string& entry);
// For the kernel's statements that are in no region.
std::string print_host_uses(const ir::Region& region, const std::vector<ir::HostUse>& uses,
                            const ir::Dialect& dialect, const std::string& entry);
// For the original code.
std::string print_return_to_host(const ir::Region& region, const std::string& entry);

}  // namespace stencilcc::emitters::gpu
