// Quick looks at a command's inputs. Each may err, but only towards yes.
#pragma once

#include <optional>
#include <vector>

#include "cli/compiler/command.h"
#include "frontend/frontend.h"

namespace stencilcc::cli {

// Nothing unless the source or one of its headers may have one of our pragmas, or one of the names.
// Otherwise each `#include` that the command's own folders answer, whatever `#if` is around it.
std::optional<std::vector<frontend::Inclusion>> scan_for_kernels(const Command& command,
                                                                 const Argument& source,
                                                                 const Words& names);

// Whether one of the objects and static libraries holds translated code.
bool may_link_kernels(const Command& command);

}  // namespace stencilcc::cli
