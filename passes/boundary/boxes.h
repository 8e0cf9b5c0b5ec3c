// Keeps the boxes of a view few and short.
#pragma once

#include <vector>

#include "ir/stmt.h"

namespace stencilcc::passes {

// Leaves out each box that lies in another, and each test that only says that a box is not empty.
// Every range is known.
void tidy_boxes(std::vector<ir::Box>& boxes);

}  // namespace stencilcc::passes
