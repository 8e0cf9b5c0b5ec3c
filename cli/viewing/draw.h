// `--emit dot` and `--emit html`.
#pragma once

#include <ostream>
#include <string>

#include "cli/input.h"

namespace stencilcc::cli {

std::string draw(const Input& input, const Options& options, std::ostream& messages);

}  // namespace stencilcc::cli
