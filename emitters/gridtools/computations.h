// Prints each computation as a namespace with its functors, and a function that runs them.
#pragma once

#include <map>
#include <string>

#include "emitters/common/unit.h"

namespace stencilcc::emitters::gridtools {

// All the computations of one file.
class Computations {
 public:
  // They stand in the namespace `unit`. The preprocessor may leave some `unused`.
  Computations(const ir::Dialect& source, std::string unit, bool may_be_unused);

  // One that is there already, as for another instantiation of a template, is used again.
  Launcher add(const ir::Region& region, const ir::Stmt& computation);

  [[nodiscard]] std::string definitions() const;
  // Of the functions, for a C source.
  [[nodiscard]] std::string declarations() const { return declarations_; }

 private:
  const ir::Dialect* source_;
  ir::Dialect own_;
  std::string unit_;
  bool may_be_unused_;
  Names namespaces_;
  std::map<std::string, std::string> functions_;  // By the text, before it had its name.
  std::string definitions_;
  std::string declarations_;
};

}  // namespace stencilcc::emitters::gridtools
