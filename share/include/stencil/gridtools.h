// What the GridTools code that stencilcc writes needs. A C file gets only the calls that a region
// makes. C++ must be C++17 or later, and chooses the backend: -DSTENCIL_BACKEND=cpu_kfirst.
#ifndef STENCIL_GRIDTOOLS_H
#define STENCIL_GRIDTOOLS_H
#pragma GCC system_header

#include "gridtools/calls.h"
#include "guard.h"
#include "threads.h"

#include "gridtools/backend.h"
#include "gridtools/fields.h"
#include "gridtools/memory.h"
#include "numbers.h"

#define STENCIL_MEMORY ::stencilcc::memory
// Two files may define one function, if it is the same.

#endif
