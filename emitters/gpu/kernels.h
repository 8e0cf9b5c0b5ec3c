// Prints each launch as a kernel.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "emitters/common/device_outline.h"

namespace stencilcc::emitters::gpu {

// The arrays of which each of the launch's threads has its own, in the order of the kernel's slabs.
std::vector<ir::SymbolId> slabs_of(const ir::Region& region, const ir::Stmt& launch);

// All the kernels of one file.
class Kernels {
 public:
  // They stand in the namespace `unit`.
  Kernels(const ir::Dialect& dialect, std::string unit);

  // A kernel that is there already, as for another instantiation of a template, is used again.
  // Its grid and its slabs are not among the parameters. `covered` is as coverage.h gives it.
  Launcher add(const ir::Region& region, const ir::Stmt& launch,
               const std::set<ir::SymbolId>& covered);

  [[nodiscard]] std::string definitions() const;

 private:
  const ir::Dialect* dialect_;
  std::string unit_;
  Names functions_;
  std::map<std::string, std::string> names_;  // By the text, before it had its name.
  std::string definitions_;
};

}  // namespace stencilcc::emitters::gpu
