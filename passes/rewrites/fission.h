// Rewrites that turn one statement into several.
#pragma once

#include <functional>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// Whether the operation is undefined for some values of its second operand.
bool is_partial(const ir::Expr& node);
// The iterations of a loop with step 1 between two constants, if it may be written out.
std::optional<std::int64_t> constant_trips(const ir::Loop& loop);
// The body of such a loop, once for each.
ir::Block unrolled(ir::Region& region, const ir::Stmt& loop);

// Writes out each of the block's own loops that runs other loops a few times, as over two colours.
ir::Block unroll_short_loops(ir::Region& region, ir::Block block);

// Gives each statement in a parallel loop, or under a condition on the position, a copy of that
// loop or condition, wherever `is_wanted` says so. Adds what it assumes to `verdict`.
void distribute(ir::Region& region, ir::Dependences& dependences, ir::Block& block,
                const ir::Scope& scope,
                const std::function<bool(ir::Stmt&, const ir::Scope&)>& is_wanted,
                ir::Verdict& verdict);

}  // namespace stencilcc::passes
