// Finds GridTools, which the output of one target needs and stencilcc does not.
#pragma once

#include <filesystem>

namespace stencilcc::cli {

// Throws ir::InputError, which says how to get it, if it is missing or too old.
std::filesystem::path gridtools_headers();

}  // namespace stencilcc::cli
