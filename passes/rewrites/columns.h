// Moves parallel loops inside the loops in their body, so that their *columns* run side by side.
#pragma once

#include <span>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// The loop must be parallel, and the loops directly in it must run alike in each column. Deeper
// ones that do not stay within their column.
ir::Verdict may_sink(ir::Dependences& dependences, const ir::Loop& loop, const ir::Scope& scope);

// One axis of a slab of columns: a loop of step 1, with at most `width` iterations from `tile` on.
struct SlabAxis {
  ir::Header loop;
  ir::Expr tile;
  ir::Expr width;
};

struct Sunk {
  ir::Block body;
  ir::Polynomial elements_per_column;  // In the arrays that carry values from part to part.
};

// `column` is the body of the nest of these loops, which are listed from the outermost.
Sunk sink(ir::Region& region, const ir::Model& model, std::span<const SlabAxis> slab,
          ir::Block column);

}  // namespace stencilcc::passes
