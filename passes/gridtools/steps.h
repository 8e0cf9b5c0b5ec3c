// The steps of the lowering for GridTools, in their order.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes {

void hoist_fixed_calls(ir::Region& region);
void check_domains(ir::Region& region);

}  // namespace stencilcc::passes
