// What the MPI code that stencilcc writes needs at run time. Valid as C99 and as C++11.
#ifndef STENCIL_MPI_H
#define STENCIL_MPI_H
#pragma GCC system_header

// Each may use those before it.
// clang-format off
#include "mpi/blocks.h"
#define STENCIL_LIMIT_THREADS stencil_threads_of_rank
#include "runtime.h"
#include "mpi/protocol.h"
#include "mpi/on_host.h"
// clang-format on

#define stencil_host_uses stencil_host_uses_on_ranks

#endif
