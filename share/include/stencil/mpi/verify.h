// What the output of `stencilcc --target mpi --verify` needs. Each rank runs the original code on
// its own whole arrays, and compares that with what the ranks have worked out together.
#ifndef STENCIL_MPI_VERIFY_H
#define STENCIL_MPI_VERIFY_H
#pragma GCC system_header

#include "../mpi.h"
#include "trials.h"

#endif
