// Words for a shell's command line.
#pragma once

#include <string>

namespace stencilcc::cli {

// `$(stencilcc --cflags)` keeps quotes as they are, so there are none unless the word needs them.
std::string for_shell(const std::string& word);

}  // namespace stencilcc::cli
