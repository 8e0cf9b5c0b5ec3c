// Reads what ir::print writes, and the shorter forms for people that docs/ir.md describes.
#pragma once

#include <string_view>

#include "ir/region.h"

namespace stencilcc::ir {

// One region, not yet verified. Throws InputError, whose location is in `text`.
Region parse(std::string_view text);

}  // namespace stencilcc::ir
