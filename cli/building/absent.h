// The files whose absence a build relied on, of which a depfile says nothing. Each list may hold
// more than were really looked for.
#pragma once

#include <set>
#include <string>

#include "cli/compiler/command.h"

namespace stencilcc::cli {

// For each `#include` and `__has_include` of the files, beside them and in the folders.
std::set<std::string> headers_looked_for(const Words& files, const Words& folders);
// For each -l, in the folders of -L.
std::set<std::string> libraries_looked_for(const Command& command);

}  // namespace stencilcc::cli
