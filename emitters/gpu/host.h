// Prints what the host runs of a region: its checks, its copies, and its launches.
#pragma once

#include <string>
#include <vector>

#include "emitters/common/emitter.h"
#include "emitters/gpu/additions.h"
#include "emitters/gpu/kernels.h"

namespace stencilcc::emitters::gpu {

Body print_host_code(Function& function, const ir::Dialect& dialect, Kernels& kernels,
                     const Additions& additions = {});

}  // namespace stencilcc::emitters::gpu
