// The driver: one file through the frontend, the pipeline and an emitter.
#pragma once

#include "cli/options.h"

namespace stencilcc::cli {

// Returns false if the frontend has reported errors. Other faults are thrown. Nothing is written
// until all else has succeeded.
bool translate(const Options& options);

}  // namespace stencilcc::cli
