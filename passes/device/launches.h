// What the passes for a device share.
#pragma once

#include <functional>
#include <vector>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

inline constexpr int warp_threads = 32;

// A loop, and where it stands.
struct PlacedLoop {
  ir::Stmt* stmt = nullptr;
  ir::Scope scope;

  [[nodiscard]] ir::Loop& loop() const { return *stmt->as<ir::Loop>(); }
};

// Calls `action` on each Launch.
void for_each_launch(ir::Block& block, const ir::Scope& scope,
                     const std::function<void(ir::Launch&, const ir::Scope&)>& action);
// The loops in the block that are spread, outermost first.
std::vector<PlacedLoop> spread_loops(ir::Block& block, const ir::Scope& scope);

// Whether neighbouring iterations of the loop touch neighbouring elements, more often than not.
bool is_along_memory(const ir::Region& region, const ir::Loop& loop, const ir::Scope& scope);

}  // namespace stencilcc::passes
