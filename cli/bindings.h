// --bindings: the entry points that follow the translation, and the files that callers use.
#pragma once

#include <map>
#include <ostream>
#include <string>

#include "cli/options.h"
#include "frontend/frontend.h"

namespace stencilcc::cli {

struct Bindings {
  std::string entry_points;
  std::map<std::string, std::string> files;  // By their names, which have no folder.
};

// Warnings go to `messages`. Faults are thrown.
Bindings bind(frontend::Source source, const Options& options, std::ostream& messages);

}  // namespace stencilcc::cli
