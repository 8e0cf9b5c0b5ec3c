// What the CUDA code that stencilcc writes needs. It is C++17 or later.
#ifndef STENCIL_CUDA_H
#define STENCIL_CUDA_H
#pragma GCC system_header

#include "cuda/calls.h"
#include "cuda/folds.h"
#include "cuda/grid.h"
#include "cuda/launch.h"
#include "cuda/numbers.h"

#define stencil_host_uses stencil_host_uses_beside_gpu

#endif
