// The answers to --help, --version, --cflags, --libs, --list-passes and --list-targets.
#pragma once

#include <string>

#include "cli/options.h"
#include "passes/pipeline/transformation.h"

namespace stencilcc::cli {

std::string answer(const Options& options);

// The entries of `--list-passes`.
std::string pass_text(const passes::Pass& pass);
std::string transformation_text(const passes::Transformation& what);

}  // namespace stencilcc::cli
