// The steps of the lowerings for a device, in their order.
#pragma once

#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// Throws ir::InputError for what a device cannot reach, or cannot compute as the source does.
void check_device_support(const ir::Region& region);
// While the loops are still the source's.
void plan_transfers(ir::Region& region);
void plan_scans(ir::Region& region);

void form_launches(ir::Region& region, Context& context);
void count_threads(ir::Region& region);
// After the entry checks are built.
void flatten_fields(ir::Region& region, ir::Block& block);

}  // namespace stencilcc::passes
