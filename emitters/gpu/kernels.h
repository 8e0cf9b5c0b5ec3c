// Prints each launch as a kernel, and a function that launches it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emitters/common/unit.h"

namespace stencilcc::emitters::gpu {

// All the kernels of one file.
class Kernels {
 public:
  // In C++ they stand in the namespace `unit`. The preprocessor may leave some `unused`.
  Kernels(const ir::Dialect& source, std::string unit, bool may_be_unused);

  // A kernel that is there already, as for another instantiation of a template, is used again.
  // The first argument, the region's entry, is not listed.
  Launcher add(const ir::Region& region, const ir::Stmt& launch);

  [[nodiscard]] std::string definitions() const;
  // Of the launching functions, for a C source.
  [[nodiscard]] std::string declarations() const { return declarations_; }

 private:
  const ir::Dialect* source_;
  ir::Dialect device_;
  std::string unit_;
  bool may_be_unused_;
  Names functions_;
  std::map<std::string, std::string> names_;  // By the text, before it had its name.
  std::string definitions_;
  std::string declarations_;
};

}  // namespace stencilcc::emitters::gpu
