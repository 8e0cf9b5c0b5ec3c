// Part of runtime.h: the mathematical functions of kernels with the clause `vector_math`.
//
// They are the C library's, under names of ours. Only these names are declared to have vector
// versions, so the user's other calls keep their exact results.
#ifndef STENCIL_VECTOR_MATH_H
#define STENCIL_VECTOR_MATH_H
#pragma GCC system_header

// For x86-64, glibc has had five of the functions since 2.22, and the rest since 2.35. This header
// of its <math.h> has a macro for each. <features.h> would give the version, but would also defeat
// a later _GNU_SOURCE. Clang takes no notice of such declarations.
#if defined __x86_64__ && !defined __clang__ && !defined _MATH_H
#if __has_include(<bits/libm-simd-decl-stubs.h>)
#define _MATH_H
#include <bits/libm-simd-decl-stubs.h>
#undef _MATH_H
#endif
#endif

#define STENCIL_SCALAR_ __attribute__((__const__, __nothrow__))
#if defined __x86_64__ && !defined __clang__ && defined __DECL_SIMD_exp
#define STENCIL_SINCE_2_22 __attribute__((__simd__("notinbranch"), __const__, __nothrow__))
#else
#define STENCIL_SINCE_2_22 STENCIL_SCALAR_
#endif
#ifdef __DECL_SIMD_tanh
#define STENCIL_SINCE_2_35 STENCIL_SINCE_2_22
#else
#define STENCIL_SINCE_2_35 STENCIL_SCALAR_
#endif

#define STENCIL_MATH_1(name, since)                                             \
  STENCILCC_FROM_C double stencil_##name(double) STENCILCC_SYMBOL(#name) since; \
  STENCILCC_FROM_C float stencil_##name##f(float) STENCILCC_SYMBOL(#name "f") since;
#define STENCIL_MATH_2(name, since)                                                     \
  STENCILCC_FROM_C double stencil_##name(double, double) STENCILCC_SYMBOL(#name) since; \
  STENCILCC_FROM_C float stencil_##name##f(float, float) STENCILCC_SYMBOL(#name "f") since;

STENCIL_MATH_1(acos, STENCIL_SINCE_2_35)
STENCIL_MATH_1(acosh, STENCIL_SINCE_2_35)
STENCIL_MATH_1(asin, STENCIL_SINCE_2_35)
STENCIL_MATH_1(asinh, STENCIL_SINCE_2_35)
STENCIL_MATH_1(atan, STENCIL_SINCE_2_35)
STENCIL_MATH_1(atanh, STENCIL_SINCE_2_35)
STENCIL_MATH_1(cbrt, STENCIL_SINCE_2_35)
STENCIL_MATH_1(cos, STENCIL_SINCE_2_22)
STENCIL_MATH_1(cosh, STENCIL_SINCE_2_35)
STENCIL_MATH_1(erf, STENCIL_SINCE_2_35)
STENCIL_MATH_1(erfc, STENCIL_SINCE_2_35)
STENCIL_MATH_1(exp, STENCIL_SINCE_2_22)
STENCIL_MATH_1(exp2, STENCIL_SINCE_2_35)
STENCIL_MATH_1(expm1, STENCIL_SINCE_2_35)
STENCIL_MATH_1(log, STENCIL_SINCE_2_22)
STENCIL_MATH_1(log10, STENCIL_SINCE_2_35)
STENCIL_MATH_1(log1p, STENCIL_SINCE_2_35)
STENCIL_MATH_1(log2, STENCIL_SINCE_2_35)
STENCIL_MATH_1(sin, STENCIL_SINCE_2_22)
STENCIL_MATH_1(sinh, STENCIL_SINCE_2_35)
STENCIL_MATH_1(tan, STENCIL_SINCE_2_35)
STENCIL_MATH_1(tanh, STENCIL_SINCE_2_35)
STENCIL_MATH_2(atan2, STENCIL_SINCE_2_35)
STENCIL_MATH_2(hypot, STENCIL_SINCE_2_35)
STENCIL_MATH_2(pow, STENCIL_SINCE_2_22)

#endif
