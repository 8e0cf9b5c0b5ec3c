// What compiles and links the target's output.
#pragma once

#include "cli/options.h"
#include "cli/process.h"

namespace stencilcc::cli {

// Less the folder of the run-time headers.
Words target_cflags(const Options& options);
Words target_libs(const Options& options);
bool needs_nvcc(const Options& options);

}  // namespace stencilcc::cli
