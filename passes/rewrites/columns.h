// Moves a parallel loop inside the loops in its body, so that its *columns* run side by side.
#pragma once

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// The loop must be parallel, and the loops directly in it must run alike in each column. Deeper
// ones that do not stay within their column.
ir::Verdict may_sink(ir::Dependences& dependences, const ir::Loop& loop, const ir::Scope& scope);

struct Sunk {
  ir::Block body;
  ir::Polynomial elements_per_column;  // In the arrays that carry values from part to part.
};

// `columns` has step 1, and at most `width` iterations from `tile` on.
Sunk sink(ir::Region& region, const ir::Model& model, ir::Loop columns, const ir::Expr& tile,
          const ir::Expr& width);

}  // namespace stencilcc::passes
