// Lists of conditions to test on entry, kept as short as they can be.
#pragma once

#include <vector>

#include "ir/analysis/model.h"

namespace stencilcc::ir {

// If `when` holds, `room` must not be negative. Both are stable.
struct Margin {
  Expr when;
  Polynomial room;
};

// Leaves out a margin that always holds, or that follows from another.
void add_margin(Model& model, const Margin& margin, std::vector<Margin>& margins);

Expr all_hold(const std::vector<Margin>& margins);

}  // namespace stencilcc::ir
