// Keeps `--verify` from running the original code on blocks.
#ifndef STENCIL_MPI_TRIALS_H
#define STENCIL_MPI_TRIALS_H
#pragma GCC system_header

#include "../verify.h"

#define stencil_start_trial(watch, entry)                                         \
  (stencil_expect_no_blocks((entry)->kernel_, "--verify runs the original code"), \
   stencil_start_trial(watch, entry))

#endif
