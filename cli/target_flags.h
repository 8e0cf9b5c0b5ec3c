// What compiles and links the target's output.
#pragma once

#include "cli/compiler/view.h"
#include "cli/options.h"

namespace stencilcc::cli {

// Less the folder of the run-time headers. They go after the user's own.
Words target_cflags(const Options& options, Part part, const View& view);
// With that folder.
void add_target_cflags(const Options& options, Part part, const View& view, Command& command);
Words target_libs(const Options& options);
bool needs_nvcc(const Options& options);

}  // namespace stencilcc::cli
