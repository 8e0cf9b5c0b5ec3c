// The code that the schedules, storages and catalog kernels in a file bring with them.
#pragma once

#include <string>
#include <vector>

#include "ir/site.h"

namespace stencilcc::emitters {

std::string definitions_for(const std::vector<ir::Site>& sites);
// The part of it that is for the catalog kernels.
std::string library_declarations(const std::vector<ir::Site>& sites);

}  // namespace stencilcc::emitters
