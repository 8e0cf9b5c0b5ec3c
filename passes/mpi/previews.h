// Works out which elements of the caller's arrays a region certainly reads and stores.
#pragma once

#include <map>

#include "passes/mpi/halos.h"

namespace stencilcc::passes::mpi {

// Each goes before that statement.
using Previews = std::map<const ir::Stmt*, ir::Preview>;

// Boxes that hold all that the accesses may touch, and no corner of a stencil that has none.
std::vector<ir::Box> boxes_without_corners(ir::Model& model,
                                           const std::vector<ir::Access>& accesses);

// Sets the distribution's `previewed` and `envelopes`, and says why any array is not in the first.
Previews plan_previews(ir::Region& region, ir::Dependences& dependences, const Ownership& survey,
                       const Exchanges& exchanges, Context& context);

}  // namespace stencilcc::passes::mpi
