// Explicit vectors, for loops whose neighbouring iterations run in lanes. It follows runtime.h, and
// is valid as C99 and as C++11.
//
// A mask has all bits set in the lanes that take part. Memory is touched only for those lanes, and
// what the others compute is never used.
#ifndef STENCIL_LANES_H
#define STENCIL_LANES_H
#pragma GCC system_header

// STENCIL_OF_LANES_ lists a macro's value for each lane.
#ifdef __AVX2__
#define STENCIL_WIDTH 4
#define STENCIL_OF_LANES_(f) {f(0), f(1), f(2), f(3)}
#else
#define STENCIL_WIDTH 2
#define STENCIL_OF_LANES_(f) {f(0), f(1)}
#endif

#define STENCIL_VECTOR_(type, name) \
  typedef type stencil_##name __attribute__((__vector_size__(STENCIL_WIDTH * sizeof(type))))
STENCIL_VECTOR_(double, doubles);
STENCIL_VECTOR_(float, floats);
STENCIL_VECTOR_(long, longs);
STENCIL_VECTOR_(int, ints);
STENCIL_VECTOR_(unsigned long, ulongs);
STENCIL_VECTOR_(unsigned, uints);
typedef stencil_longs stencil_mask;

#define stencil_convert __builtin_convertvector

// Masks

// The mask of a comparison.
#if defined __SSE2__ && !defined __AVX2__ && !defined __clang__
// GCC 12 crashes where it merges two such masks into a comparison that SSE2 lacks.
STENCIL_INLINE stencil_mask stencil_opaque(stencil_mask mask_) {
  __asm__("" : "+x"(mask_));
  return mask_;
}
#define stencil_where(...) stencil_opaque(stencil_convert(__VA_ARGS__, stencil_mask))
#else
#define stencil_where(...) stencil_convert(__VA_ARGS__, stencil_mask)
#endif

#define STENCIL_EACH_LANE(lane, mask)              \
  for (int lane = 0; lane < STENCIL_WIDTH; ++lane) \
    if (stencil_bits(mask) >> lane & 1)

#define STENCIL_ALL_BITS_ ((1U << STENCIL_WIDTH) - 1)
#define STENCIL_NUMBER_(lane) lane

STENCIL_INLINE unsigned stencil_bits(stencil_mask mask_) {
#if defined __AVX2__
  return (unsigned)__builtin_ia32_movmskpd256((stencil_doubles)mask_);
#elif defined __SSE2__
  return (unsigned)__builtin_ia32_movmskpd((stencil_doubles)mask_);
#else
  return (unsigned)((mask_[0] & 1) | (mask_[1] & 2));
#endif
}

STENCIL_INLINE int stencil_any(stencil_mask mask_) { return stencil_bits(mask_) != 0; }

STENCIL_INLINE int stencil_is_full(stencil_mask mask_) {
  return (int)__builtin_expect(stencil_bits(mask_) == STENCIL_ALL_BITS_, 1);
}

STENCIL_INLINE stencil_mask stencil_splat_mask(int holds_) {
  const stencil_mask none_ = {0};
  return none_ - (long)(holds_ != 0);
}

#define stencil_all_lanes() stencil_splat_mask(1)

STENCIL_INLINE stencil_mask stencil_lanes_before(long first_, long bound_) {
  const stencil_longs lane_ = STENCIL_OF_LANES_(STENCIL_NUMBER_);
  return stencil_where(lane_ < bound_ - first_);
}

#define stencil_is_whole(first, bound) __builtin_expect((long)(bound) - (first) >= STENCIL_WIDTH, 1)

// Runs the body with the lanes from `first` up to `bound`. Whole vectors get a copy of their own,
// in which the compiler drops that mask.
#define STENCIL_WITH_LANES(active, first, bound, ...)                 \
  do {                                                                \
    if (stencil_is_whole(first, bound)) {                             \
      const stencil_mask active = stencil_all_lanes();                \
      __VA_ARGS__                                                     \
    } else {                                                          \
      const stencil_mask active = stencil_lanes_before(first, bound); \
      __VA_ARGS__                                                     \
    }                                                                 \
  } while (0)

// Values of each type. `bits` are the integers of the same size.

#if defined __AVX2__
#define STENCIL_LOAD_SOME_longs(from, mask) \
  __builtin_ia32_maskloadpd256((const stencil_doubles*)(from), (stencil_quads_)(mask))
#define STENCIL_LOAD_SOME_ints(from, mask) \
  __builtin_ia32_maskloadps((const stencil_floats*)(from), stencil_convert(mask, stencil_ints))
#define STENCIL_STORE_SOME_longs(to, mask, value)                               \
  __builtin_ia32_maskstorepd256((stencil_doubles*)(to), (stencil_quads_)(mask), \
                                (stencil_doubles)(value))
#define STENCIL_STORE_SOME_ints(to, mask, value)                                         \
  __builtin_ia32_maskstoreps((stencil_floats*)(to), stencil_convert(mask, stencil_ints), \
                             (stencil_floats)(value))
#define STENCIL_BLEND_longs(mask, yes, no) \
  __builtin_ia32_blendvpd256((stencil_doubles)(no), (stencil_doubles)(yes), (stencil_doubles)(mask))
STENCIL_VECTOR_(long long, quads_);
#define STENCIL_LOAD_SOME_(name, bits) (stencil_##name) STENCIL_LOAD_SOME_##bits(from_, mask_)
#define STENCIL_STORE_SOME_(name, bits) STENCIL_STORE_SOME_##bits(to_, mask_, value_)
#else
#define STENCIL_BLEND_longs(mask, yes, no) \
  (((stencil_longs)(yes) & (mask)) | ((stencil_longs)(no) & ~(mask)))
#define STENCIL_LOAD_SOME_(name, bits) stencil_load_strided_##name(from_, 1, mask_)
#define STENCIL_STORE_SOME_(name, bits) stencil_store_strided_##name(to_, 1, mask_, value_)
#endif
#define STENCIL_BLEND_ints(mask, yes, no)                        \
  (((stencil_ints)(yes) & stencil_convert(mask, stencil_ints)) | \
   ((stencil_ints)(no) & ~stencil_convert(mask, stencil_ints)))

#define STENCIL_SAME_(lane) value_
// A lane that takes no part reads what the first of the others does.
#define STENCIL_APART_(lane) elements_[(set_ >> lane & 1 ? lane : __builtin_ctz(set_)) * stride_]

#define STENCIL_LANES_OF_(type, name, bits)                                                        \
  typedef type stencil_element_of_##name __attribute__((__may_alias__, __aligned__(1)));           \
  typedef stencil_##name stencil_unaligned_##name __attribute__((__may_alias__, __aligned__(1)));  \
  STENCIL_INLINE stencil_##name stencil_splat_##name(type value_) {                                \
    const stencil_##name all_ = STENCIL_OF_LANES_(STENCIL_SAME_);                                  \
    return all_;                                                                                   \
  }                                                                                                \
  STENCIL_INLINE stencil_##name stencil_select_##name(stencil_mask mask_, stencil_##name yes_,     \
                                                      stencil_##name no_) {                        \
    return (stencil_##name)STENCIL_BLEND_##bits(mask_, yes_, no_);                                 \
  }                                                                                                \
  /* As std::min and std::max. */                                                                  \
  STENCIL_INLINE stencil_##name stencil_min_##name(stencil_##name a_, stencil_##name b_) {         \
    return stencil_select_##name(stencil_where(b_ < a_), b_, a_);                                  \
  }                                                                                                \
  STENCIL_INLINE stencil_##name stencil_max_##name(stencil_##name a_, stencil_##name b_) {         \
    return stencil_select_##name(stencil_where(a_ < b_), b_, a_);                                  \
  }                                                                                                \
  STENCIL_INLINE stencil_##name stencil_load_strided_##name(const void* from_, long stride_,       \
                                                            stencil_mask mask_) {                  \
    const stencil_element_of_##name* elements_ = (const stencil_element_of_##name*)from_;          \
    const unsigned set_ = stencil_bits(mask_);                                                     \
    if (!set_) return stencil_splat_##name(0);                                                     \
    const stencil_##name all_ = STENCIL_OF_LANES_(STENCIL_APART_);                                 \
    return all_;                                                                                   \
  }                                                                                                \
  STENCIL_INLINE void stencil_store_strided_##name(void* to_, long stride_, stencil_mask mask_,    \
                                                   stencil_##name value_) {                        \
    stencil_element_of_##name* elements_ = (stencil_element_of_##name*)to_;                        \
    STENCIL_EACH_LANE(lane_, mask_) elements_[lane_ * stride_] = value_[lane_];                    \
  }                                                                                                \
  STENCIL_INLINE stencil_##name stencil_load_##name(const void* from_, stencil_mask mask_) {       \
    const unsigned set_ = stencil_bits(mask_);                                                     \
    if ((STENCIL_WIDTH == 2 || __builtin_constant_p(set_)) && set_ == STENCIL_ALL_BITS_)           \
      return *(const stencil_unaligned_##name*)from_;                                              \
    return STENCIL_LOAD_SOME_(name, bits);                                                         \
  }                                                                                                \
  STENCIL_INLINE void stencil_store_##name(void* to_, stencil_mask mask_, stencil_##name value_) { \
    if (stencil_is_full(mask_))                                                                    \
      *(stencil_unaligned_##name*)to_ = value_;                                                    \
    else                                                                                           \
      STENCIL_STORE_SOME_(name, bits);                                                             \
  }
STENCIL_LANES_OF_(double, doubles, longs)
STENCIL_LANES_OF_(float, floats, ints)
STENCIL_LANES_OF_(long, longs, longs)
STENCIL_LANES_OF_(int, ints, ints)
STENCIL_LANES_OF_(unsigned long, ulongs, longs)
STENCIL_LANES_OF_(unsigned, uints, ints)
#define stencil_select_mask stencil_select_longs

// first, first + slope, and so on. Lanes that take no part may wrap around.
#define STENCIL_RAMP_(type, name)                                                   \
  STENCIL_INLINE stencil_##name stencil_ramp_##name(type first_, type slope_) {     \
    const stencil_u##name lane_ = STENCIL_OF_LANES_(STENCIL_NUMBER_);               \
    return (stencil_##name)(lane_ * (unsigned type)slope_ + (unsigned type)first_); \
  }
STENCIL_RAMP_(long, longs)
STENCIL_RAMP_(int, ints)

// The extreme of the lanes that take part, of which there is at least one.
#define STENCIL_FURTHEST_(type, name, which, order)                                              \
  STENCIL_INLINE type stencil_##which##_##name(stencil_##name all_, stencil_mask mask_) {        \
    type result_ = all_[__builtin_ctz(stencil_bits(mask_))];                                     \
    STENCIL_EACH_LANE(lane_, mask_) result_ = all_[lane_] order result_ ? all_[lane_] : result_; \
    return result_;                                                                              \
  }
STENCIL_FURTHEST_(long, longs, lowest, <)
STENCIL_FURTHEST_(long, longs, highest, >)
STENCIL_FURTHEST_(int, ints, lowest, <)
STENCIL_FURTHEST_(int, ints, highest, >)

// Exact functions

#if defined __AVX2__
#define stencil_sqrt_doubles __builtin_ia32_sqrtpd256
#define stencil_sqrt_floats __builtin_ia32_sqrtps
#else
STENCIL_INLINE stencil_doubles stencil_sqrt_doubles(stencil_doubles x_) {
  const stencil_doubles roots_ = {stencil_sqrt(x_[0]), stencil_sqrt(x_[1])};
  return roots_;
}
STENCIL_INLINE stencil_floats stencil_sqrt_floats(stencil_floats x_) {
  const stencil_floats roots_ = {stencil_sqrtf(x_[0]), stencil_sqrtf(x_[1])};
  return roots_;
}
#endif

// Which of two zeros, or of two NaNs, is the result is for the library to say.
#define STENCIL_EXTREME_(name, bits, function, suffix, order)                               \
  STENCIL_INLINE stencil_##name stencil_##function##_##name(stencil_##name a_,              \
                                                            stencil_##name b_) {            \
    const stencil_mask is_plain_ = stencil_where(                                           \
        (a_ < b_) | (a_ > b_) | ((a_ == b_) & ((stencil_##bits)a_ == (stencil_##bits)b_))); \
    stencil_##name result_ = stencil_select_##name(stencil_where(a_ order b_), a_, b_);     \
    if (!stencil_is_full(is_plain_)) STENCIL_EACH_LANE(lane_, ~is_plain_)                   \
    result_[lane_] = __builtin_##function##suffix(a_[lane_], b_[lane_]);                    \
    return result_;                                                                         \
  }

#define STENCIL_REAL_LANES_(name, bits, suffix)                                                \
  STENCIL_INLINE stencil_##name stencil_copysign_##name(stencil_##name size_,                  \
                                                        stencil_##name sign_) {                \
    const stencil_##bits top_ = (stencil_##bits)stencil_splat_##name(-0.0F);                   \
    return (stencil_##name)(((stencil_##bits)size_ & ~top_) | ((stencil_##bits)sign_ & top_)); \
  }                                                                                            \
  STENCIL_INLINE stencil_##name stencil_abs_##name(stencil_##name x_) {                        \
    return stencil_copysign_##name(x_, stencil_splat_##name(0));                               \
  }                                                                                            \
  STENCIL_EXTREME_(name, bits, fmin, suffix, <)                                                \
  STENCIL_EXTREME_(name, bits, fmax, suffix, >)
STENCIL_REAL_LANES_(doubles, longs, )
STENCIL_REAL_LANES_(floats, ints, f)

#include "lane_math.h"

#endif
