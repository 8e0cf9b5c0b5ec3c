// What the output of `stencilcc --target mpi --profile` needs. Each rank reports its own times.
#ifndef STENCIL_MPI_PROFILE_H
#define STENCIL_MPI_PROFILE_H
#pragma GCC system_header

#include "../mpi.h"
#include "../profile.h"

#endif
