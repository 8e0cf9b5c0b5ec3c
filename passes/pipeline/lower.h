// The steps between the stages. They run whatever the pipeline says.
#pragma once

#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// Makes scalars private, normalises loops, recovers axes and finds extents.
// Throws ir::InputError where a `map` promise is provably false.
void lower_to_gtir(ir::Region& region, Context& context);

// Opens the region to schedules. Every loop starts out sequential.
void lower_to_oir(ir::Region& region, Context& context);

// Places the temporaries and builds the entry checks, so that an emitter has only to print.
void lower_for_target(ir::Region& region, Context& context);

}  // namespace stencilcc::passes
