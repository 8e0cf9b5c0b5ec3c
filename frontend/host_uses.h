// Finds the statements of a kernel that stay on the host, and may use the elements of arrays.
#pragma once

#include <vector>

#include "frontend/scope.h"
#include "ir/site.h"

namespace stencilcc::frontend {

// Tells each of the kernel's sites. An array that the kernel itself brings to the host is left out.
void note_host_uses(const Unit& unit, const Kernel& kernel, const std::vector<Refusal>& refusals,
                    std::vector<ir::Site>& sites);

}  // namespace stencilcc::frontend
