// The steps of the lowerings, each in a file of its own.
#pragma once

#include "ir/analysis/access.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// Definition IR to GTIR, in this order.
void open_calls_on_temporaries(ir::Region& region);
void open_all_calls(ir::Region& region);  // For code that moves away from the user's functions.
void look_up_offsets(ir::Region& region, Context& context);
void name_fixed_elements(ir::Region& region);
bool unwrap_remainders(ir::Region& region);  // Returns whether it found any.
void substitute_indices(ir::Region& region);
void normalize_integers(ir::Region& region);
void privatize_scalars(ir::Region& region, Context& context);
void recover_axes(ir::Region& region);
void recover_components(ir::Region& region);
void find_extents(ir::Region& region);
// Gives an access as several, whose subscripts are positional wherever their values can be bounded.
std::function<std::vector<ir::Access>(const ir::Access&)> case_finder(ir::Region& region,
                                                                      ir::Model& model);

// Makes scalars of a local array, if its subscripts are constants. For Definition IR.
void split_array(ir::Region& region, ir::SymbolId id);

// The model takes an unsigned size and its signed conversion to be equal. This makes sure.
void check_sizes(ir::Region& region);

// For the target.
void open_calls_with_threads(ir::Region& region);
void build_checks(ir::Region& region);
void place_storage(ir::Region& region);
void name_offsets(ir::Region& region);
void form_teams(ir::Region& region, Context& context);

bool has_strides_of(const ir::Symbol& a, const ir::Symbol& b);
// Whether a local array is small, and of constant size.
bool fits_on_stack(const ir::Symbol& field);
// Adds an entry check, unless it is there already or always holds.
void add_check(ir::Region& region, const ir::Expr& condition, const std::string& failure);
// The largest unsigned size that may take part in index arithmetic.
ir::Expr max_index();

}  // namespace stencilcc::passes
