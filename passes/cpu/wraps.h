// Recognises the reads that join the two ends of an axis, through ghost cells or a remainder.
#pragma once

#include "passes/cpu/skew_plan.h"

namespace stencilcc::passes {

// The index and the position both lie within `margin` of an end, of the same or of different ones.
struct Wrap {
  std::int64_t margin = 0;
  bool has_neighbours = false;  // Or else they lie within that of each other.
};

// `own` is the index that gives the position. Nothing if the read may lie anywhere else.
std::optional<Wrap> find_wrap(ir::Model& model, const SweptAxis& axis, const ir::Scope& scope,
                              const ir::Polynomial& own, const ir::Polynomial& index);

}  // namespace stencilcc::passes
