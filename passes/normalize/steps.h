// The steps from Definition IR to GTIR, each in a file of its own.
#pragma once

#include "ir/analysis/access.h"
#include "passes/boundary/steps.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// In this order.
void hoist_thread_count(ir::Region& region);
void wrap_signed_arithmetic(ir::Region& region);
void unroll_directions(ir::Region& region, Context& context);
void substitute_running_indices(ir::Region& region);
void evaluate_index_code(ir::Region& region);
void look_up_offsets(ir::Region& region, Context& context);
void name_fixed_elements(ir::Region& region);
bool unwrap_remainders(ir::Region& region);  // Returns whether it found any.
void name_choices(ir::Region& region);
void substitute_indices(ir::Region& region);
void lift_choices(ir::Region& region);
void normalize_integers(ir::Region& region);
// Returns the globals among them.
std::set<ir::SymbolId> privatize_scalars(ir::Region& region, Context& context);
void unchain_extremes(ir::Region& region);
void count_across_tiles(ir::Region& region);
void recover_axes(ir::Region& region);
void recover_components(ir::Region& region);
void hoist_assertions(ir::Region& region);
void find_extents(ir::Region& region);
void keep_what_is_read_again(ir::Region& region);
void check_work_arrays(ir::Region& region);
void check_time_levels(ir::Region& region);
void settle_promises(ir::Region& region, Context& context);
// Gives an access as several, whose subscripts are positional wherever their values can be bounded.
std::function<std::vector<ir::Access>(const ir::Access&)> case_finder(ir::Region& region,
                                                                      ir::Model& model);

// As substitute_indices(), for those variables alone whose values are constants.
void substitute_constants(ir::Region& region);
// Makes scalars of a local array, if its subscripts are constants. For Definition IR.
void split_array(ir::Region& region, ir::SymbolId id);

// Gives the axes of a C array their strides, and any other field a stride of one.
void set_strides_of_array(ir::Symbol& array);
bool has_strides_of(const ir::Symbol& a, const ir::Symbol& b);

}  // namespace stencilcc::passes
