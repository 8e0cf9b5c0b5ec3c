// `--survey`: what automatic mode would do for a project, and what stands in its way.
#pragma once

#include "cli/options.h"

namespace stencilcc::cli::survey {

// Prints the report, writes the list for -o, and returns the exit status.
int run(const Options& options);

}  // namespace stencilcc::cli::survey
