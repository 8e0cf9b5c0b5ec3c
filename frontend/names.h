// The names of a file that the output must keep clear of.
#pragma once

#include "frontend/frontend.h"
#include "frontend/unit.h"

namespace stencilcc::frontend {

// Fills in the source's dialect, its names and its text's mark.
void describe_names(const Unit& unit, Source& source);

}  // namespace stencilcc::frontend
