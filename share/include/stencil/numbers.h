// What a device lacks of the standard library's real functions, with the same bits.
#ifndef STENCIL_NUMBERS_H
#define STENCIL_NUMBERS_H
#pragma GCC system_header

#include <math.h>
#include <stdlib.h>

#if defined __CUDACC__ || defined __HIPCC__
#define STENCIL_ANYWHERE __host__ __device__
#else
#define STENCIL_ANYWHERE
#endif

namespace stencilcc {

template <class T>
STENCIL_ANYWHERE T(min)(T a, T b) {
  return b < a ? b : a;
}

template <class T>
STENCIL_ANYWHERE T(max)(T a, T b) {
  return a < b ? b : a;
}

template <class T>
STENCIL_ANYWHERE T clamp(T value, T low, T high) {
  return (min)((max)(value, low), high);
}

template <class T>
STENCIL_ANYWHERE int isinf_sign(T value) {
  return isinf(value) ? (value < 0 ? -1 : 1) : 0;
}

template <class T>
STENCIL_ANYWHERE bool isnormal(T value) {
  return isfinite(value) && fabs(value) >= (sizeof(T) == 4 ? __FLT_MIN__ : T(__DBL_MIN__));
}

template <class T>
STENCIL_ANYWHERE T hypot3(T x, T y, T z) {
  const T scale = (max)((max)(fabs(x), fabs(y)), fabs(z));
  if (scale == 0) return 0;
  return scale *
         sqrt((x / scale) * (x / scale) + (y / scale) * (y / scale) + (z / scale) * (z / scale));
}

}  // namespace stencilcc

#endif
