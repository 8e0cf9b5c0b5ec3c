// The plug-ins that have added anything, which a saved pipeline must name.
#pragma once

#include <filesystem>
#include <vector>

namespace stencilcc::passes {

// Absolute, and in the order in which they were loaded.
inline std::vector<std::filesystem::path>& loaded_plugins() {
  static std::vector<std::filesystem::path> files;
  return files;
}

}  // namespace stencilcc::passes
