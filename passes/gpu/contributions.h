// Lets a launch's threads contribute to reductions over ranks: see stencil/mpi/gpu_folds.h.
#pragma once

#include "ir/analysis/model.h"

namespace stencilcc::passes {

bool has_contribution(std::span<const ir::Stmt> block);

// Whether the contributions in the nest could be made by threads. If not, the host makes them.
bool can_contribute_in_launch(ir::Model& model, const ir::Stmt& nest, const ir::Scope& scope);

// Returns the declarations that must come before the launch.
ir::Block contribute_in_launch(ir::Region& region, ir::Model& model, ir::Launch& launch,
                               const ir::Scope& scope);

}  // namespace stencilcc::passes
