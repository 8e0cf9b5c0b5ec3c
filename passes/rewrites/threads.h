// Gives a parallel loop its threads.
#pragma once

#include "ir/analysis/model.h"

namespace stencilcc::passes {

// Whether the expression has one value throughout the nest, and is safe to work out before it.
bool is_known_before(const ir::Model& model, const ir::Expr& expr, const ir::Stmt& nest);

// They start only if there is work enough. `collapse` counts this loop too. The statement may
// become a choice between two copies.
void share_among_threads(ir::Region& region, ir::Model& model, ir::Stmt& stmt,
                         const ir::Scope& scope, int collapse);

// A red-black sweep starts at a remainder. This is the loop that starts at the least of them.
ir::Header from_least_remainder(ir::Header loop);

}  // namespace stencilcc::passes
