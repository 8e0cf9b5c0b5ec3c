// Prints each launch as a kernel, and a function that launches it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emitters/common/device_outline.h"

namespace stencilcc::emitters::gpu {

// All the kernels of one file.
class Kernels {
 public:
  // They stand in the namespace `unit`.
  Kernels(const ir::Dialect& dialect, std::string unit);

  // A kernel that is there already, as for another instantiation of a template, is used again.
  // The first argument, the region's entry, is not listed.
  Launcher add(const ir::Region& region, const ir::Stmt& launch);

  [[nodiscard]] std::string definitions() const;

 private:
  const ir::Dialect* dialect_;
  std::string unit_;
  Names functions_;
  std::map<std::string, std::string> names_;  // By the text, before it had its name.
  std::string definitions_;
};

}  // namespace stencilcc::emitters::gpu
