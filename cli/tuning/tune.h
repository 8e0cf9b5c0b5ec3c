// `--tune`. docs/tuning.md describes it.
#pragma once

#include "cli/input.h"

namespace stencilcc::cli::tuning {

// Writes the pipeline file, and OUT if there is one. If it throws, both are as they were.
void tune(const Input& input, const Options& options);

}  // namespace stencilcc::cli::tuning
