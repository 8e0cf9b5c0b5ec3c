// What the output of `stencilcc --target cuda+mpi --profile` needs.
#ifndef STENCIL_MPI_GPU_PROFILE_H
#define STENCIL_MPI_GPU_PROFILE_H
#pragma GCC system_header

// clang-format off
#include "../cuda_mpi.h"
#include "../cuda/profile.h"
// clang-format on

#endif
