// What the code for `stencilcc --target cuda+mpi` needs. It is C++17 or later.
#ifndef STENCIL_CUDA_MPI_H
#define STENCIL_CUDA_MPI_H
#pragma GCC system_header

// Each may use those before it.
// clang-format off
#include "cuda.h"
#include "mpi/protocol.h"
#include "mpi/gpu_copies.h"
#include "mpi/on_gpu.h"
#include "mpi/gpu_folds.h"
// clang-format on

#undef stencil_host_uses
#define stencil_host_uses(...) \
  (stencil_host_uses_on_ranks(__VA_ARGS__) && stencil_host_uses_beside_gpu(__VA_ARGS__))

#endif
