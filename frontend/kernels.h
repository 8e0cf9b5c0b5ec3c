// Matches the pragmas of a parsed file with its functions, and translates those.
#pragma once

#include "frontend/frontend.h"
#include "frontend/unit.h"

namespace stencilcc::frontend {

// Reports through Clang's diagnostics. The result means nothing after an error.
Reading translate_kernels(Unit unit, const Options& options);

}  // namespace stencilcc::frontend
