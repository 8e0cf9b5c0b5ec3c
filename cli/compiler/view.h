// How another compiler, with its flags and whatever a wrapper adds, reads a source.
#pragma once

#include <map>
#include <string>

#include "cli/compiler/command.h"
#include "ir/site.h"

namespace stencilcc::cli {

struct View {
  Words clang_flags;  // With these, Clang reads it the same way.
  // These two are empty if the compiler could not be asked.
  std::map<std::string, std::string> macros;  // Those that it predefines.
  Words folders;                              // Where it looks for headers.

  bool has_openmp = true;      // False if its directives are known to be dormant.
  bool is_restricted = false;  // It offloads to a device, or does without the C library.
  ir::Liberty liberty = ir::Liberty::Fuses;
  // Why it cannot compile the output as the source's equal, if so.
  std::string obstacle;
};

// `language` is `c` or `c++`.
View view_of(const Command& command, const std::string& language);

}  // namespace stencilcc::cli
