// Replaces a temporary field by one that holds only what is in use at a time.
#pragma once

#include "ir/analysis/dependence.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

void shrink_temporary(ir::Region& region, Context& context, ir::Dependences& dependences,
                      ir::SymbolId field);

}  // namespace stencilcc::passes
