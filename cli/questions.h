// The answers to --help, --version, --cflags, --libs, --list-passes and --list-targets.
#pragma once

#include <string>

#include "cli/options.h"

namespace stencilcc::cli {

std::string answer(const Options& options);

}  // namespace stencilcc::cli
