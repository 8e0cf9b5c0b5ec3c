// Describes a kernel for its bindings.
#pragma once

#include "frontend/scope.h"
#include "frontend/usage.h"
#include "ir/interface.h"

namespace stencilcc::frontend {

ir::Interface interface_of(const Unit& unit, Usage& usage, Kernel kernel);

}  // namespace stencilcc::frontend
