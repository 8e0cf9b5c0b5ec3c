// The symbolic simplifier, on which readable output rests. It never touches floating arithmetic.
#pragma once

#include "ir/analysis/model.h"

namespace stencilcc::ir {

// Tidies integer arithmetic, and drops the conditions, minima and maxima that the scope decides.
Expr simplified(Model& model, const Expr& expr, const Scope& scope);

// The same for all in a block. Branches that are decided and loops that run at most once open up.
void simplify(Model& model, Block& block, const Scope& scope);

// The condition that a loop runs at all.
Expr runs_at_all(const Header& loop);
// The same at its shortest: `ni > 4` for `2 < ni - 2`.
Expr is_entered(Model& model, const Header& loop);
// The last value of the counter of a loop with step 1 or -1.
Expr last_value(const Header& loop);
// The number of iterations, if there are any. Computed in the wide type.
Expr trip_count(const Header& loop);

}  // namespace stencilcc::ir
