// Works out which elements of the caller's arrays a region certainly reads and stores.
#pragma once

#include <map>

#include "passes/mpi/halos.h"

namespace stencilcc::passes::mpi {

// Each goes before that statement.
using Previews = std::map<const ir::Stmt*, ir::Preview>;

// Sets the distribution's `previewed`, and says why any array is left out of that.
Previews plan_previews(ir::Region& region, ir::Dependences& dependences, const Ownership& survey,
                       const Exchanges& exchanges, Context& context);

}  // namespace stencilcc::passes::mpi
