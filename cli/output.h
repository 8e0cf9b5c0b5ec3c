// The writing of results. Failures are ir::InputError.
#pragma once

#include <string>
#include <string_view>

namespace stencilcc::cli {

void write_standard_output(std::string_view text);

// A regular file is replaced in one step or not at all, and keeps its permissions. A symbolic link
// stays, and the file that it leads to is replaced. Devices and pipes are simply written to.
void write_file(const std::string& path, std::string_view text);

}  // namespace stencilcc::cli
