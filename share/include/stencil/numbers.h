// What a device lacks of the standard library's real functions, with the same bits.
#ifndef STENCIL_NUMBERS_H
#define STENCIL_NUMBERS_H
#pragma GCC system_header

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

// The bytes of a number from `offset` on, as another type.
template <class Part, class Whole>
STENCIL_ANYWHERE Part reinterpret(Whole whole, int offset) {
  Part part;
  memcpy(&part, reinterpret_cast<const char*>(&whole) + offset, sizeof part);
  return part;
}

template <class T>
STENCIL_ANYWHERE T hypot3(T x, T y, T z) {
  const T scale = (max)((max)(fabs(x), fabs(y)), fabs(z));
  if (scale == 0) return 0;
  return scale *
         sqrt((x / scale) * (x / scale) + (y / scale) * (y / scale) + (z / scale) * (z / scale));
}

}  // namespace stencilcc

// A compiler that knows an argument of pow may use another function, with other last bits. These
// give it the same chance where the argument now comes at run time.
template <class T>
STENCIL_ANYWHERE T stencil_pow_to(T base, T exponent, bool is_constant) {
  if (is_constant && exponent == 2) return pow(base, T(2));
  if (is_constant && exponent == -1) return pow(base, T(-1));
  if (is_constant && exponent == T(0.5)) return pow(base, T(0.5));
  return pow(base, exponent);
}

template <class T>
STENCIL_ANYWHERE T stencil_pow_of(T base, T exponent, bool is_constant) {
  if (is_constant && base == 10) return pow(T(10), exponent);
#ifdef __clang__
  int power = 0;
  if (is_constant && base != 1 && frexp(base, &power) == T(0.5))
    return pow(T(2), exponent * T(power - 1));
#endif
  return pow(base, exponent);
}

#endif
