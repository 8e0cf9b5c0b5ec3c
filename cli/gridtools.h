// Finds GridTools, which only the output needs.
#pragma once

#include <string>
#include <vector>

#include "cli/options.h"

namespace stencilcc::cli {

// `--cflags` for the GridTools target, beside our own include path. With `-DSTENCIL_BACKEND=gpu`
// they are nvcc's. Throws ir::InputError, saying how to get GridTools, if there is none that is
// fit.
std::vector<std::string> gridtools_cflags(const Options& options);
std::vector<std::string> gridtools_libs(const Options& options);

}  // namespace stencilcc::cli
