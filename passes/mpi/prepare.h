// Rewrites a region so that the owner of each element can be read off its subscripts.
#pragma once

#include "ir/polynomial.h"
#include "ir/region.h"

namespace stencilcc::passes::mpi {

void prepare(ir::Region& region);

// These are its parts.
void settle_fields(ir::Region& region);
void count_flags(ir::Region& region);
void lift_choices(ir::Region& region);

// The first choice in a subscript between places that may be far apart.
std::optional<ir::Expr> far_choice(const ir::Expr& index);

// Rewrites that have a price, for a region with an axis that cannot be split as it is. Returns
// whether it made any.
bool enable_decomposition(ir::Region& region);

// One of those: what a nest stores far from its points waits in a work field until its end.
bool delay_periodic_stores(ir::Region& region);

// Leaves a domain to the original code unless the size is at least that.
void leave_out_tiny(ir::Region& region, const ir::Expr& size, const ir::Polynomial& least);

}  // namespace stencilcc::passes::mpi
