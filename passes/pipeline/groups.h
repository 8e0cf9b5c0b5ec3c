// Makes a transformation of a list of steps.
#pragma once

#include "passes/pipeline/pipeline.h"

namespace stencilcc::passes {

// Its matches are those of the first step, or else whole regions. The later transformations keep to
// the lines of the match.
Transformation group_of(const std::string& name, const Steps& steps);

}  // namespace stencilcc::passes
