// Reads what the command line names.
#pragma once

#include <optional>

#include "cli/options.h"
#include "frontend/frontend.h"
#include "passes/pipeline.h"

namespace stencilcc::cli {

struct Input {
  passes::Pipeline pipeline;
  frontend::Source source;
};

// Nothing if the frontend has reported errors. Other faults are thrown, among them an output that
// would overwrite an input.
std::optional<Input> read_input(const Options& options);

// The file beside the output for a source that calls into it: `model.host.c` for `model.cu`.
// Throws UsageError if there can be none.
std::string caller_file(const Options& options);

}  // namespace stencilcc::cli
