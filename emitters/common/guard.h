// Prints what is tested when a kernel is entered: see stencil/guard.h.
#pragma once

#include "emitters/common/expressions.h"
#include "ir/kernel.h"

namespace stencilcc::emitters {

// Each array is declared once for each of its shapes. `held` is the parameter with the held
// scalars.
std::string print_guard(const ir::Kernel& kernel, const ExpressionPrinter& print,
                        const std::string& held);

// The name under which the guard knows a field or a scalar, if it has a view.
std::optional<std::string> view_name(const ir::Kernel& kernel, ir::SymbolId id);

}  // namespace stencilcc::emitters
