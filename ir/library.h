// The library's functions as code for a device has them.
#pragma once

#include <optional>
#include <string>

#include "ir/expr.h"

namespace stencilcc::ir {

// The name under which a device makes this Call, if it can. A constructor's is empty.
std::optional<std::string> device_function(const Expr& call);

}  // namespace stencilcc::ir
