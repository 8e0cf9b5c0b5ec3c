// Rewrites a region so that the owner of each element can be read off its subscripts.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes::mpi {

void prepare(ir::Region& region);

// These are its parts.
void settle_fields(ir::Region& region);
void count_flags(ir::Region& region);
void lift_choices(ir::Region& region);

// Rewrites that have a price, for a region with an axis that cannot be split as it is. Returns
// whether it made any.
bool enable_decomposition(ir::Region& region);

// Leaves a domain to the original code unless the size is at least that.
void leave_out_tiny(ir::Region& region, const ir::Expr& size, std::int64_t least);

}  // namespace stencilcc::passes::mpi
