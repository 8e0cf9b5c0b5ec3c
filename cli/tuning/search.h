// The search for a faster pipeline.
#pragma once

#include <string>

#include "cli/input.h"
#include "cli/tuning/program.h"

namespace stencilcc::cli::tuning {

struct Finding {
  passes::Pipeline pipeline;
  std::string summary;  // What was changed and gained, or why nothing was.
};

// Changes one thing at a time, and keeps each change that is faster and right. Shows its progress
// on standard error. Throws Failure and OutOfTime only for the pipeline that it starts from.
Finding search(const Input& input, const Options& options, Program& program);

}  // namespace stencilcc::cli::tuning
