// --shared, --build and --run.
#pragma once

#include "cli/options.h"

namespace stencilcc::cli {

// Returns the exit status. With --run, this process becomes the program.
int build(const Options& options);

}  // namespace stencilcc::cli
