// Makes the output's text from a source whose regions are lowered.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/options.h"
#include "frontend/frontend.h"

namespace stencilcc::cli {

// The file with the kernels, and the source that calls them if that is another. `unlowered` are the
// sites as they went into the pipeline.
std::pair<std::string, std::optional<std::string>> print_files(
    const frontend::Source& source, const std::vector<ir::Site>& unlowered, const Options& options);

}  // namespace stencilcc::cli
