// The difference between two texts.
#pragma once

#include <string>

namespace stencilcc::cli {

// The hunks of a unified diff, which the program `diff` makes. Empty if the texts are equal.
std::string difference(const std::string& before, const std::string& after);

}  // namespace stencilcc::cli
