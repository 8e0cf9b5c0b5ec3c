// The running of a pipeline. The region is verified after every step.
#pragma once

#include <vector>

#include "passes/pipeline.h"

namespace stencilcc::passes {

// Both pass on an ir::InputError. Any other failure is a std::logic_error that names the step.

// Returns whether any pass changed the region.
bool run_steps(const Steps& steps, ir::Region& region, std::vector<Remark>& remarks);

// Takes Definition IR to the end of the stage `last`. OIR ends lowered for its target.
void run_pipeline(const Pipeline& pipeline, ir::Stage last, ir::Region& region,
                  std::vector<Remark>& remarks);

}  // namespace stencilcc::passes
