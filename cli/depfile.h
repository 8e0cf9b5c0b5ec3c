// Lists of dependencies, in make's syntax.
#pragma once

#include <string>
#include <vector>

namespace stencilcc::cli {

std::string for_make(const std::string& file);

// Each file but the first also gets an empty rule, so that make goes on if it is deleted.
std::string depfile_text(const std::string& target, const std::vector<std::string>& files);

// The files that have such rules, as a compiler writes them under -MP, and a linker does.
std::vector<std::string> files_with_empty_rules(const std::string& text);

}  // namespace stencilcc::cli
