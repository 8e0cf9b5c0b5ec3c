// Prints each computation as a namespace with its functors, and a function that runs them.
#pragma once

#include <map>
#include <string>

#include "emitters/common/device_outline.h"

namespace stencilcc::emitters::gridtools {

// All the computations of one file.
class Computations {
 public:
  // They stand in the namespace `unit`.
  Computations(const ir::Dialect& dialect, std::string unit);

  // One that is there already, as for another instantiation of a template, is used again.
  Launcher add(const ir::Region& region, const ir::Stmt& computation);

  [[nodiscard]] std::string definitions() const;

 private:
  const ir::Dialect* dialect_;
  std::string unit_;
  Names namespaces_;
  std::map<std::string, std::string> functions_;  // By the text, before it had its name.
  std::string definitions_;
};

}  // namespace stencilcc::emitters::gridtools
