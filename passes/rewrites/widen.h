// Gives what a loop declares an axis along that loop, so that it can be declared outside.
#pragma once

#include <vector>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// For a symbol that `body` declares.
ir::Verdict may_widen(ir::Dependences& dependences, ir::SymbolId id, const ir::Block& body);

// The new axis is the outermost. Returns the new declaration, and takes the old one out of `parts`.
ir::Stmt widen(ir::Region& region, ir::SymbolId id, const ir::Expr& position,
               const ir::Expr& length, std::vector<ir::Block>& parts);

// What one part declares and another uses.
std::vector<ir::SymbolId> handed_on(const ir::Region& region, const std::vector<ir::Block>& parts);

}  // namespace stencilcc::passes
