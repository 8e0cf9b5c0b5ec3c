// The writing of results. Failures are ir::InputError.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stencilcc::cli {

void write_standard_output(std::string_view text);

// A regular file is replaced in one step or not at all, and keeps its permissions. A symbolic link
// stays, and the file that it leads to is replaced. Devices and pipes are simply written to.
void write_file(const std::string& path, std::string_view text);

// The same for several files, none of which is replaced until all are written.
void write_files(const std::vector<std::pair<std::string, std::string_view>>& files);

}  // namespace stencilcc::cli
