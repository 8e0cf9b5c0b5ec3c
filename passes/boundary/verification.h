// `--verify`: decides what must be saved and compared, so that both versions of a region can run.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes {

// `source` is the region's GTIR before any pass, so that a store which a pass has lost is still
// looked for. `tuned` is the same region lowered for its target; passes only add to its symbols.
ir::Verification plan_verification(const ir::Region& source, const ir::Region& tuned);

}  // namespace stencilcc::passes
