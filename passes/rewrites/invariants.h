// Values in memory that every iteration of an innermost loop reads from the same place.
#pragma once

#include "ir/analysis/access.h"

namespace stencilcc::passes {

// Whether the statement is a long innermost loop, whose unconditional reads are all really made.
bool may_hoist_from(const ir::Stmt& stmt);
// `body` is the scope of the loop's body. A store in the loop may still change the value.
bool is_invariant_load(const ir::Model& model, const ir::Loop& loop, const ir::Scope& body,
                       const ir::Access& access);
// Makes the loop read a new scalar in place of `value`. Returns what must go before the loop.
ir::Declare hold(ir::Region& region, ir::Loop& loop, const ir::Expr& value);

}  // namespace stencilcc::passes
