// What the CUDA output of `stencilcc --verify` needs. A trial compares in the host's memory.
#ifndef STENCIL_CUDA_VERIFY_H
#define STENCIL_CUDA_VERIFY_H
#pragma GCC system_header

#include "../cuda.h"
#include "../verify.h"

#define stencil_leave_device(entry) \
  (stencilcc::cuda::call::of(entry).hand_to_host(), stencil_leave_device(entry))

#endif
