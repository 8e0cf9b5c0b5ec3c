// What a decomposition adds to the host's statements.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ir/stmt.h"

namespace stencilcc::emitters::gpu {

struct Additions {
  std::function<std::string()> start;  // Called once the device's pointers have their names.
  std::function<std::optional<std::string>(const ir::Stmt&)> statement;  // For those of its own.
};

}  // namespace stencilcc::emitters::gpu
