// What goes before the source's first line, kept clear of the user's names and macros.
#pragma once

#include <string>

#include "cli/options.h"
#include "emitters/common/unit.h"
#include "frontend/frontend.h"

namespace stencilcc::cli {

// The run-time header and the kernels. They are a whole file if the source is apart from them,
std::string kernels_preamble(const emitters::Unit& unit, const frontend::Source& source,
                             const Options& options);
// and it then starts with this.
std::string callers_preamble(const emitters::Unit& unit, const frontend::Source& source);

}  // namespace stencilcc::cli
