// `--optimize`: asks for one choice after another.
#pragma once

#include "cli/input.h"

namespace stencilcc::cli {

// Returns the input's pipeline with the choices added.
passes::Pipeline optimise_interactively(const Input& input, const Options& options);

}  // namespace stencilcc::cli
