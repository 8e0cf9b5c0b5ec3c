// Part of runtime.h: the mathematical functions of kernels with the clause `vector_math`.
//
// They are the C library's, under names of ours. Only these names are declared to have vector
// versions, so the user's other calls keep their exact results.
#ifndef STENCIL_VECTOR_MATH_H
#define STENCIL_VECTOR_MATH_H
#pragma GCC system_header

// glibc has had all of them for x86-64 since 2.35. Clang takes no notice of such declarations.
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__)
#define STENCIL_HAS_VECTORS __attribute__((__simd__("notinbranch"), __const__, __nothrow__))
#else
#define STENCIL_HAS_VECTORS __attribute__((__const__, __nothrow__))
#endif

#ifdef __cplusplus
#define STENCIL_FROM_C extern "C"
#else
#define STENCIL_FROM_C extern
#endif

#define STENCIL_MATH_1(name)                                                              \
  STENCIL_FROM_C double stencil_##name(double) STENCIL_SYMBOL(#name) STENCIL_HAS_VECTORS; \
  STENCIL_FROM_C float stencil_##name##f(float) STENCIL_SYMBOL(#name "f") STENCIL_HAS_VECTORS;
#define STENCIL_MATH_2(name)                                                                      \
  STENCIL_FROM_C double stencil_##name(double, double) STENCIL_SYMBOL(#name) STENCIL_HAS_VECTORS; \
  STENCIL_FROM_C float stencil_##name##f(float, float) STENCIL_SYMBOL(#name "f")                  \
      STENCIL_HAS_VECTORS;

STENCIL_MATH_1(acos)
STENCIL_MATH_1(acosh)
STENCIL_MATH_1(asin)
STENCIL_MATH_1(asinh)
STENCIL_MATH_1(atan)
STENCIL_MATH_1(atanh)
STENCIL_MATH_1(cbrt)
STENCIL_MATH_1(cos)
STENCIL_MATH_1(cosh)
STENCIL_MATH_1(erf)
STENCIL_MATH_1(erfc)
STENCIL_MATH_1(exp)
STENCIL_MATH_1(exp2)
STENCIL_MATH_1(expm1)
STENCIL_MATH_1(log)
STENCIL_MATH_1(log10)
STENCIL_MATH_1(log1p)
STENCIL_MATH_1(log2)
STENCIL_MATH_1(sin)
STENCIL_MATH_1(sinh)
STENCIL_MATH_1(tan)
STENCIL_MATH_1(tanh)
STENCIL_MATH_2(atan2)
STENCIL_MATH_2(hypot)
STENCIL_MATH_2(pow)

#endif
