// The library's functions as a kernel names them, without any of the user's headers.
#pragma once

#include <optional>
#include <string>

#include "ir/expr.h"

namespace stencilcc::ir {

struct HostFunction {
  std::string name;
  bool is_generic = false;  // It takes any floating type, and converts nothing.
};

// Nothing if the Call is printed by its own text: a helper, or a function of the C++ library.
std::optional<HostFunction> host_function(const Expr& call);
// The header of the C++ library that the node needs, if any.
std::optional<std::string> header_for(const Expr& node);

// The name under which a device makes this Call, if it can. A constructor's is empty.
std::optional<std::string> device_function(const Expr& call);

}  // namespace stencilcc::ir
