// Quick looks at a command's inputs. Each may err, but only towards yes.
#pragma once

#include "cli/compiler/command.h"

namespace stencilcc::cli {

// Whether the source or one of its headers has one of our pragmas, or one of the names.
bool may_hold_kernels(const Command& command, const Argument& source, const Words& names);

// Whether one of the objects and static libraries holds translated code.
bool may_link_kernels(const Command& command);

}  // namespace stencilcc::cli
