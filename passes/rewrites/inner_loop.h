// Finds the next loop of a nest whose loops are to run as one grid of points.
#pragma once

#include <optional>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// A loop, and where it stands.
struct PlacedLoop {
  ir::Stmt* stmt = nullptr;
  ir::Scope scope;

  [[nodiscard]] ir::Loop& loop() const { return *stmt->as<ir::Loop>(); }
};

// The loop that is all that this one's body does, but for definitions and conditions. `verdict`
// says whether each of its iterations may repeat those.
std::optional<PlacedLoop> inner_loop(ir::Dependences& dependences, const PlacedLoop& outer,
                                     bool may_branch, ir::Verdict& verdict);

}  // namespace stencilcc::passes
