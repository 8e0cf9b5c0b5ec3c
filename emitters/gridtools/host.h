// Prints what a region does itself: its entry checks, its ordinary loops and its calls of stages.
#pragma once

#include <string>

#include "emitters/common/emitter.h"
#include "emitters/gridtools/computations.h"

namespace stencilcc::emitters::gridtools {

Body print_host_code(Function& function, const ir::Dialect& dialect, Computations& computations);

}  // namespace stencilcc::emitters::gridtools
