// How an iteration of a loop on threads asks for the program to end (share/include/stencil/exit.h).
#pragma once

#include <string>

#include <fmt/format.h>

#include "emitters/common/expressions.h"
#include "ir/stmt.h"

namespace stencilcc::emitters {

struct Ending {
  std::string name;
  std::string label;               // At the end of an iteration.
  const ir::Loop* loop = nullptr;  // The innermost of those that the threads share.

  [[nodiscard]] std::string asked_if(const std::string& condition, const ir::Exit& exit) const {
    return fmt::format("if ({}) {{\nstencil_exit_later(&{}, {});\ngoto {};\n}}\n", condition, name,
                       exit_arguments(exit), label);
  }

  // The body of `loop`, from the statement that an iteration runs.
  [[nodiscard]] std::string around(const std::string& iteration) const {
    return fmt::format("{{\nif (!stencil_is_ending(&{})) {}\n{}:;\n}}\n", name, iteration, label);
  }
};

}  // namespace stencilcc::emitters
