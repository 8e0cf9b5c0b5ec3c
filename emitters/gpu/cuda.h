// The CUDA target, for those that build on it.
#pragma once

#include "emitters/common/emitter.h"
#include "emitters/gpu/kernels.h"

namespace stencilcc::emitters::gpu {

// Prints the host's part of a function, and adds its kernels.
using HostCode = std::function<Body(Function&, const ir::Dialect&, Kernels&)>;

Target cuda_target(const HostCode& host_code);

}  // namespace stencilcc::emitters::gpu
