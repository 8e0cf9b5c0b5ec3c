// What compiles and links the target's output.
#pragma once

#include "cli/compiler/view.h"
#include "cli/options.h"

namespace stencilcc::cli {

// Less the folder of the run-time headers.
Words target_cflags(const Options& options);
// With that folder. They go first, so that the command's own overrule them.
void add_target_cflags(const Options& options, const View& view, Command& command);
Words target_libs(const Options& options);
bool needs_nvcc(const Options& options);

}  // namespace stencilcc::cli
