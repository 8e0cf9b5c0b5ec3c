// How a type is written in a kernel, which stands before all of the user's declarations.
#pragma once

#include "ir/site.h"

namespace stencilcc::emitters {

// Whether the kernel keeps the user's name for the type, as a template parameter.
bool is_template_parameter(const ir::Type& type, const ir::Dialect& source);
ir::Type on_device(const ir::Type& type, const ir::Dialect& source);
// The same type in the source's language.
ir::Type on_host(const ir::Type& type, const ir::Dialect& source);

}  // namespace stencilcc::emitters
