// Part of entry.h: the arithmetic that a kernel needs, without any of the user's headers.
#ifndef STENCIL_ARITHMETIC_H
#define STENCIL_ARITHMETIC_H
#pragma GCC system_header

// Kernels nest these deep, so they are functions: a macro would double its arguments at each level.
#if defined __CUDACC__ || defined __HIPCC__
#define STENCIL_FOLDABLE_ __host__ __device__ STENCIL_INLINE constexpr
#elif defined __cplusplus
#define STENCIL_FOLDABLE_ STENCIL_INLINE constexpr
#else
#define STENCIL_FOLDABLE_ STENCIL_INLINE
#endif
#define STENCIL_EXTREMES_(type, prefix)                                                        \
  STENCIL_FOLDABLE_ type stencil_##prefix##min(type a_, type b_) { return a_ < b_ ? a_ : b_; } \
  STENCIL_FOLDABLE_ type stencil_##prefix##max(type a_, type b_) { return a_ > b_ ? a_ : b_; }
STENCIL_EXTREMES_(int, i)
STENCIL_EXTREMES_(long, l)
STENCIL_EXTREMES_(unsigned, u)
STENCIL_EXTREMES_(unsigned long, ul)

// For the headers' own code, in any type.
#define stencil_min(a, b) ((a) < (b) ? (a) : (b))
#define stencil_max(a, b) ((a) > (b) ? (a) : (b))
#define stencil_floor_div(a, b) ((a) / (b) - ((a) % (b) < 0))

// False only if every way of taking the greater, or the lesser, keeps `held` as it is.
#define stencil_may_raise(held, term) (!((term) < (held)) && stencil_differ(held, term))
#define stencil_may_lower(held, term) (!((term) > (held)) && stencil_differ(held, term))
#define stencil_differ(a, b) ((a) != (b) || __builtin_copysign(1, a) != __builtin_copysign(1, b))

// True, but not seen to be the same for all iterations. GCC 12 and 13 load zeros in a gather whose
// mask they take to be.
#if defined __AVX2__ && !defined __clang__ && __GNUC__ < 14
__attribute__((__weak__, __used__, __visibility__("hidden"))) int stencil_no_bits;
#define stencil_in_each_lane(counter) (((int)(counter) & stencil_no_bits) == 0)
#else
#define stencil_in_each_lane(counter) 1
#endif

// The same number, but not one that a compiler can work out a call to the maths library for.
#define stencil_unfolded(number)                          \
  (__extension__({                                        \
    volatile __typeof__(number) stencil_held_ = (number); \
    (__typeof__(number))stencil_held_;                    \
  }))

// std::min, std::max and std::clamp, which keep the first of two equal zeros.
#define STENCIL_CHOICES_(type, suffix)                                                        \
  STENCIL_INLINE type stencil_std_min##suffix(type a_, type b_) { return b_ < a_ ? b_ : a_; } \
  STENCIL_INLINE type stencil_std_max##suffix(type a_, type b_) { return a_ < b_ ? b_ : a_; } \
  STENCIL_INLINE type stencil_std_clamp##suffix(type a_, type low_, type high_) {             \
    return stencil_std_min##suffix(stencil_std_max##suffix(a_, low_), high_);                 \
  }
STENCIL_CHOICES_(double, )
STENCIL_CHOICES_(float, f)
STENCIL_CHOICES_(long double, l)

// A square root that sets errno is a call, and keeps its loop out of vectors.
#define stencil_sqrtl __builtin_sqrtl
#if defined __clang__ && __clang_major__ >= 18
#define stencil_sqrt(x) __builtin_elementwise_sqrt((double)(x))
#define stencil_sqrtf(x) __builtin_elementwise_sqrt((float)(x))
#elif defined __clang__ || defined __CUDACC__ || defined __NO_MATH_ERRNO__
#define stencil_sqrt __builtin_sqrt
#define stencil_sqrtf __builtin_sqrtf
#else
// The user's `sqrt` is another declaration, and keeps its errno.
#ifdef __cplusplus
#define STENCIL_PURE_ noexcept __attribute__((__const__))
#else
#define STENCIL_PURE_ __attribute__((__const__))
#endif
STENCILCC_FROM_C double __builtin_sqrt(double) STENCIL_PURE_;
#define stencil_sqrt __builtin_sqrt
#if defined __cplusplus && !defined STENCIL_APART
// std::sqrt(float) does use the builtin. Rounding twice gives the same root.
STENCIL_INLINE float stencil_sqrtf(float x_) {
  const double root_ = __builtin_sqrt(x_);
  return (float)root_;
}
#else
STENCILCC_FROM_C float __builtin_sqrtf(float) STENCIL_PURE_;
#define stencil_sqrtf __builtin_sqrtf
#endif
#endif

// Not every compiler has builtins for these.
#define STENCIL_FROM_LIBM_(name)                                                                \
  extern double stencil_libm_##name(double) STENCILCC_SYMBOL(#name) __attribute__((__const__)); \
  extern float stencil_libm_##name##f(float) STENCILCC_SYMBOL(#name "f")                        \
      __attribute__((__const__));                                                               \
  extern long double stencil_libm_##name##l(long double) STENCILCC_SYMBOL(#name "l")            \
      __attribute__((__const__));
STENCIL_FROM_LIBM_(j0)
STENCIL_FROM_LIBM_(j1)
STENCIL_FROM_LIBM_(y0)
STENCIL_FROM_LIBM_(y1)

// The bytes of a number from `offset` on, as another type.
#define stencil_reinterpret(type, number, offset)                                            \
  (__extension__({                                                                           \
    const __typeof__(number) stencil_whole_ = (number);                                      \
    type stencil_part_;                                                                      \
    __builtin_memcpy(&stencil_part_, (const char*)&stencil_whole_ + (offset), sizeof(type)); \
    stencil_part_;                                                                           \
  }))

// Of the vector whose first pointer is there.
STENCIL_INLINE size_t stencil_length(const void* vector_, size_t unit_) {
  size_t ends_[2];
  __builtin_memcpy(ends_, vector_, sizeof ends_);
  return (ends_[1] - ends_[0]) / unit_;
}

#endif
