// The steps that lower any region for its target, and take it out of the user's function.
#pragma once

#include "ir/kernel.h"
#include "ir/site.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// Adds the checks that the guard cannot make from views.
void build_checks(ir::Region& region);
void keep_order_within_iterations(ir::Region& region, Context& context);
void place_storage(ir::Region& region);
void gather_terms(const ir::Region& region, ir::Block& block);
void inline_loads(ir::Region& region);
void vary_masks(const ir::Region& region, ir::Block& block);
void widen_counters(ir::Region& region);
void name_offsets(ir::Region& region);
// Adds what only the code's last form needs: fences, the widths of blocks, and fetches from a
// device.
void finish_statements(ir::Region& region);

// Definition IR or GTIR, ready to be printed as it stands. It assumes nothing.
ir::Region as_written(ir::Region region);

// Whether a local array is small, and of constant size.
bool fits_on_stack(const ir::Symbol& field);
// Adds an entry check, unless it is there already or always holds.
void add_check(ir::Region& region, const ir::Expr& condition, const std::string& failure);
// The model takes an unsigned size and its signed conversion to be equal. This makes sure.
void check_sizes(ir::Region& region);
// The largest unsigned size that may take part in index arithmetic.
ir::Expr max_index();

}  // namespace stencilcc::passes
