// Ties the lines of the output to those of the source.
#pragma once

#include <string>
#include <vector>

namespace stencilcc::cli {

// For each line of `output`, the line of `source` that it comes from, or 0. `marked` is the same
// translation with `#line` directives, and so laid out otherwise.
std::vector<int> origins_of(const std::string& output, const std::string& marked,
                            const std::string& source);

}  // namespace stencilcc::cli
