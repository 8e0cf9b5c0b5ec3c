// What a loop costs for each iteration, in the units of ir/analysis/cost.h, with and without lanes.
#pragma once

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// The iterations of a loop, or a guess.
double typical_trips(ir::Model& model, const ir::Loop& loop, const ir::Scope& scope);
inline constexpr double typical_rounds = 4;  // Of a While.

// Of the statement's own expressions.
double scalar_cost(const ir::Stmt& stmt);

// Whether the block makes a call that keeps a compiler from vectorising it.
bool has_scalar_call(const ir::Region& region, const ir::Block& block);

// Whether the loop loads under branches on data that a compiler will not turn into masks: those
// within one another, and those around a load through a table of pointers.
bool has_stubborn_branch(ir::Model& model, const ir::Loop& loop);

double cost_in_lanes(ir::Model& model, const ir::Loop& loop, const ir::Scope& scope);

}  // namespace stencilcc::passes
