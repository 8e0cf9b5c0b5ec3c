// Prints the lambda that puts a computation's stages, temporaries and caches together.
#pragma once

#include <string>
#include <vector>

#include "emitters/gridtools/functor.h"

namespace stencilcc::emitters::gridtools {

// `types` has each functor's type, and `passed` the arguments of `run`.
std::string print_specification(const Outline& outline, const ExpressionPrinter& print,
                                const std::vector<Functor>& functors,
                                const std::vector<std::string>& types, const Arguments& arguments,
                                const std::vector<const Argument*>& passed);

}  // namespace stencilcc::emitters::gridtools
