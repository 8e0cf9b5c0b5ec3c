// Which helpers are better called than inlined: long ones that work on one point's slices.
#pragma once

#include <optional>
#include <vector>

#include "frontend/value.h"
#include "ir/region.h"

namespace stencilcc::frontend {

// The call around its inlined statements (ir/kept_call.h), if it should stay a call.
std::optional<ir::If> as_kept_call(const ir::Region& region, const clang::CallExpr* source,
                                   const clang::FunctionDecl* definition,
                                   const std::vector<Value>& arguments, const ir::Block& inlined);

}  // namespace stencilcc::frontend
