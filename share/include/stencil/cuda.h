// What the CUDA code that stencilcc writes needs. A C file gets only the calls that a region makes;
// the .cu file beside it, which is C++17 or later, defines them.
#ifndef STENCIL_CUDA_H
#define STENCIL_CUDA_H
#pragma GCC system_header

#include "cuda/calls.h"

#ifdef __cplusplus
#include <assert.h>

#include "cuda/folds.h"
#include "cuda/launch.h"
#include "cuda/numbers.h"
#include "cuda/ranges.h"
#include "cuda/staging.h"
#endif

#endif
