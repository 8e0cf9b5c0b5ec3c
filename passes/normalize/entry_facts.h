// Turns what a nest needs of the numbers that it is given into a check on entry.
#pragma once

#include <string>

#include "ir/analysis/model.h"

namespace stencilcc::passes {

// The values on entry for which some of these points exist.
ir::Set on_entry(const ir::Set& points);

// The values on entry for which the scope runs, and each of its long loops takes many iterations.
ir::Set at_full_size(ir::Model& model, const ir::Scope& scope);

// The condition that the values on entry are not among `faulty`. Nothing if it cannot be tested, or
// if none of the `ordinary` ones would pass.
std::optional<ir::Expr> avoids(ir::Model& model, const ir::Set& faulty, const ir::Set& ordinary);

// Tests the condition on entry. With no `failure` to report, the original code runs silently.
// Models that are made afterwards take it as known.
void require_on_entry(ir::Region& region, const ir::Expr& condition, const std::string& failure);

}  // namespace stencilcc::passes
