// What the CUDA output of `stencilcc --profile` needs. The host's clock times each launch.
#ifndef STENCIL_CUDA_PROFILE_H
#define STENCIL_CUDA_PROFILE_H
#pragma GCC system_header

#include "../cuda.h"
#include "../profile.h"

inline void stencil_wait_for_launches(const stencil_entry* entry) {
  stencilcc::cuda::wait(entry->kernel_);
}

#endif
