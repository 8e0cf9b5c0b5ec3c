// --launch: stands in front of a compiler, and gives it translations in the place of sources.
#pragma once

#include "cli/options.h"

namespace stencilcc::cli {

// Returns the exit status. With nothing to translate or to link, this process becomes the compiler.
int launch(const Options& options);

}  // namespace stencilcc::cli
