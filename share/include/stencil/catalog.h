// What calls to a catalog's kernels need. It follows the target's header. Valid as C99 and as
// C++11.
#ifndef STENCIL_CATALOG_H
#define STENCIL_CATALOG_H
#pragma GCC system_header

#include "entry.h"

// CBLAS's values.
enum { stencil_row_major = 101, stencil_no_trans = 111, stencil_trans = 112 };

static inline int stencil_is_plus_zero(double number_) {
  return number_ == 0 && !__builtin_signbit(number_);
}

#ifdef STENCIL_CUDA_H
// The calling thread's cudaStream_t.
inline void* stencil_stream(void) { return stencilcc::cuda::stream(); }
#endif

#endif
