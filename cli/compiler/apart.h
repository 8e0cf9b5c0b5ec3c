// Compiles a source's kernels apart from it, so that our flags stay with our code.
#pragma once

#include <filesystem>

#include "cli/compiler/command.h"

namespace stencilcc::cli {

// The user's command, less its inputs and what is only meant for their own text. The object does
// not name the folder of `file`.
Command kernels_command(const Command& users, const std::filesystem::path& file,
                        const std::string& object);

// Runs the command, which writes `object`, and merges the others into that by way of `scratch`.
// Returns the exit status. After a failure there is no object.
int compile_and_merge(Command command, const std::filesystem::path& object, const Words& others,
                      const std::filesystem::path& scratch, const Runner& run = run_program);

}  // namespace stencilcc::cli
