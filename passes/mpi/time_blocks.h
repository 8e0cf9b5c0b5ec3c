// Gives a time loop with wide halos an inner loop in which the ranks do not meet.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes::mpi {

// What takes the place of the loop. `exchange` comes before each `steps` of its steps.
ir::Block in_time_blocks(ir::Region& region, ir::Stmt time, std::int64_t steps, ir::Block exchange);

}  // namespace stencilcc::passes::mpi
