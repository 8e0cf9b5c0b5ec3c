// Puts the threaded loops of a region into as few parallel regions as it can.
#pragma once

#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

void form_teams(ir::Region& region, Context& context);

}  // namespace stencilcc::passes
