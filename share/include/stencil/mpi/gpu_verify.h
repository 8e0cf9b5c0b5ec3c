// What the output of `stencilcc --target cuda+mpi --verify` needs.
#ifndef STENCIL_MPI_GPU_VERIFY_H
#define STENCIL_MPI_GPU_VERIFY_H
#pragma GCC system_header

// clang-format off
#include "../cuda_mpi.h"
#include "../cuda/verify.h"
#include "trials.h"
// clang-format on

#endif
