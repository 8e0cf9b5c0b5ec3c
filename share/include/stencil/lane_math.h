// Part of lanes.h: exp, log and pow in vectors, with the bits of the C library's scalar calls.
//
// Each works out its result to about 62 bits. If that is further from a rounding boundary than the
// library's own error, the library must round it as we do. The few other lanes call the library,
// as do all unless it is one whose error is known.
#ifndef STENCIL_LANE_MATH_H
#define STENCIL_LANE_MATH_H
#pragma GCC system_header

#define STENCIL_SCALAR_MATH_(type, suffix)                                    \
  extern type stencil_libm_exp##suffix(type) STENCILCC_SYMBOL("exp" #suffix); \
  extern type stencil_libm_log##suffix(type) STENCILCC_SYMBOL("log" #suffix); \
  extern type stencil_libm_pow##suffix(type, type) STENCILCC_SYMBOL("pow" #suffix);
STENCIL_SCALAR_MATH_(double, )
STENCIL_SCALAR_MATH_(float, f)

#ifdef __clang__
#define STENCIL_MATH_ __attribute__((__noinline__, __unused__)) static
#else
#define STENCIL_MATH_ \
  __attribute__((__noinline__, __unused__, __optimize__("fp-contract=off"))) static
#endif

// The lanes that are `sure` hold the library's result.
typedef struct {
  stencil_doubles value_;
  stencil_mask sure_;
} stencil_estimate;

#if defined __AVX2__ && defined __FMA__ && !STENCILCC_FAST_MATH && !defined STENCIL_INEXACT && \
    !defined STENCIL_SCALAR_MATH

#include "math_tables.h"

#if __has_builtin(__builtin_elementwise_fma)
#define stencil_fma_ __builtin_elementwise_fma
#else
#define stencil_fma_ __builtin_ia32_vfmaddpd256
#endif
#define STENCIL_ALL_ stencil_splat_doubles

// The bounds below are those that glibc states for the routines that it has had since 2.28. It is
// told by its results, some of which no other way of computing them would get wrong alike.
STENCIL_MATH_ unsigned long stencil_library_mark(void) {
  STENCIL_UNFUSED_
  unsigned long mark_ = 0, state_ = 1;
  for (int n_ = 0; n_ < 2048; ++n_) {
    state_ = state_ * 6364136223846793005UL + 1442695040888963407UL;
    const double x_ = (double)(long)(state_ >> 11) / 2251799813685248.0;
    const float small_ = (float)x_;
    const double results_[] = {stencil_libm_exp(x_),      stencil_libm_log(x_),
                               stencil_libm_pow(x_, x_),  stencil_libm_expf(small_),
                               stencil_libm_logf(small_), stencil_libm_powf(small_, small_)};
    for (int which_ = 0; which_ < 6; ++which_)
      mark_ = (mark_ ^ mark_ >> 29 ^ stencil_reinterpret(unsigned long, results_[which_], 0)) *
              1099511628211UL;
  }
  return mark_;
}

// Whether results are rounded to nearest, and the library is known.
STENCIL_INLINE int stencil_knows_library(void) {
  static const volatile double tiny_ = 1e-30;
  static int verdict_;
  const double offset_ = tiny_;
  if (1 + offset_ != 1 - offset_) return 0;
  int known_ = __atomic_load_n(&verdict_, __ATOMIC_RELAXED);
  if (__builtin_expect(!known_, 0)) {
    known_ = stencil_library_mark() == 0xf85ddfc6a58e588cUL ? 1 : -1;
    __atomic_store_n(&verdict_, known_, __ATOMIC_RELAXED);
  }
  return known_ > 0;
}

// Adding it leaves the nearest integer in a number's last bits.
#define STENCIL_ROUNDER_ 6755399441055744.0

#define STENCIL_ENTRY_(lane) (*(const stencil_pair_*)&table_[rows_[lane] * length_])
typedef double stencil_pair_ __attribute__((__vector_size__(16), __may_alias__, __aligned__(8)));

// Two neighbouring numbers from each lane's row. Pairs load faster than any gather.
STENCIL_INLINE void stencil_look_up(const double* table_, unsigned long length_,
                                    stencil_ulongs rows_, stencil_doubles* first_,
                                    stencil_doubles* second_) {
  const stencil_doubles even_ =
      __builtin_shufflevector(STENCIL_ENTRY_(0), STENCIL_ENTRY_(2), 0, 1, 2, 3);
  const stencil_doubles odd_ =
      __builtin_shufflevector(STENCIL_ENTRY_(1), STENCIL_ENTRY_(3), 0, 1, 2, 3);
  *first_ = __builtin_shufflevector(even_, odd_, 0, 4, 2, 6);
  *second_ = __builtin_shufflevector(even_, odd_, 1, 5, 3, 7);
}

// Whether value + rest still rounds to value with the rest grown by that factor: 1 / (1 - 2 e) for
// an error of e units in the last place.
STENCIL_INLINE stencil_mask stencil_is_clear(stencil_doubles value_, stencil_doubles rest_,
                                             stencil_doubles factor_) {
  return stencil_where(stencil_fma_(rest_, factor_, value_) == value_);
}

// e^(x + tail) is 2^(k / 128) e^r, with |r| <= ln 2 / 256. Our error is 0.003 units.
STENCIL_INLINE stencil_estimate stencil_exp_of_sum(stencil_doubles x_, stencil_doubles tail_,
                                                   stencil_doubles factor_) {
  STENCIL_UNFUSED_
  const stencil_doubles shifted_ =
      stencil_fma_(x_, STENCIL_ALL_(128 / STENCIL_LN2_), STENCIL_ALL_(STENCIL_ROUNDER_));
  const stencil_doubles k_ = shifted_ - STENCIL_ROUNDER_;
  stencil_doubles power_, lost_;
  stencil_look_up(stencil_powers_of_two, 2, (stencil_ulongs)shifted_ & 127, &power_, &lost_);
  const stencil_doubles high_ = stencil_fma_(k_, STENCIL_ALL_(-STENCIL_LN2_ / 128), x_);
  const stencil_doubles low_ = stencil_fma_(k_, STENCIL_ALL_(-STENCIL_LN2_REST_ / 128), tail_);
  const stencil_doubles r_ = high_ + low_, square_ = r_ * r_;
  const stencil_doubles far_ =
      stencil_fma_(square_, STENCIL_ALL_(1.0 / 720),
                   stencil_fma_(r_, STENCIL_ALL_(1.0 / 120), STENCIL_ALL_(1.0 / 24)));
  const stencil_doubles series_ =
      stencil_fma_(square_, far_, stencil_fma_(r_, STENCIL_ALL_(1.0 / 6), STENCIL_ALL_(0.5)));
  const stencil_doubles growth_ =
      high_ + stencil_fma_(square_, series_, stencil_fma_(lost_, r_, low_ + lost_));
  const stencil_doubles value_ = stencil_fma_(power_, growth_, power_);
  const stencil_doubles rest_ = stencil_fma_(power_, growth_, power_ - value_);
  const stencil_estimate result_ = {
      (stencil_doubles)((stencil_ulongs)value_ + ((stencil_ulongs)shifted_ >> 7 << 52)),
      stencil_is_clear(value_, rest_, factor_) & stencil_where(stencil_abs_doubles(x_) < 700.0)};
  return result_;
}

STENCIL_INLINE stencil_mask stencil_is_ordinary(stencil_doubles x_) {
  return stencil_where((x_ >= (double)__DBL_MIN__) & (x_ <= (double)__DBL_MAX__));
}

// x is 2^k z, with z from about 0.71 to 1.42. Gives k, and the bits that tell z's row of the table.
STENCIL_INLINE stencil_doubles stencil_fraction(stencil_doubles x_, stencil_doubles* k_,
                                                stencil_ulongs* offset_) {
  const unsigned long bias_ = 1024UL << 52;
  *offset_ = (stencil_ulongs)x_ + (bias_ - STENCIL_LEAST_FRACTION_);
  *k_ = (stencil_doubles)(*offset_ >> 52 | (stencil_ulongs)STENCIL_ALL_(STENCIL_ROUNDER_)) -
        (STENCIL_ROUNDER_ + 1024);
  return (stencil_doubles)((*offset_ & ((1UL << 52) - 1)) + STENCIL_LEAST_FRACTION_);
}

// ln x is k ln 2 - ln c + ln(1 + r), for a c of few bits that makes r = c z - 1 small and exact.
// The result and its rest have a relative error of 2^-66.
STENCIL_INLINE stencil_doubles stencil_log_in_two(stencil_doubles x_, stencil_doubles* rest_) {
  STENCIL_UNFUSED_
  stencil_doubles k_, c_, log_, log_rest_, unused_;
  stencil_ulongs offset_;
  const stencil_doubles z_ = stencil_fraction(x_, &k_, &offset_);
  stencil_look_up(stencil_logarithms, 3, offset_ >> 45 & 127, &c_, &log_);
  stencil_look_up(stencil_logarithms + 1, 3, offset_ >> 45 & 127, &unused_, &log_rest_);
  const stencil_doubles r_ = stencil_fma_(z_, c_, STENCIL_ALL_(-1));
  const stencil_doubles whole_ = stencil_fma_(k_, STENCIL_ALL_(STENCIL_SHORT_LN2_), log_);
  const stencil_doubles linear_ = whole_ + r_;
  const stencil_doubles half_ = -0.5 * r_, bend_ = half_ * r_, square_ = r_ * r_;
  const stencil_doubles sum_ = linear_ + bend_;
  const stencil_doubles lost_ =
      (stencil_fma_(k_, STENCIL_ALL_(STENCIL_SHORT_LN2_REST_), log_rest_) +
       (whole_ - linear_ + r_)) +
      (stencil_fma_(half_, r_, -bend_) + (linear_ - sum_ + bend_));
  stencil_doubles series_ =
      stencil_fma_(square_, STENCIL_ALL_(1.0 / 9),
                   stencil_fma_(r_, STENCIL_ALL_(-1.0 / 8), STENCIL_ALL_(1.0 / 7)));
  series_ = stencil_fma_(square_, series_,
                         stencil_fma_(r_, STENCIL_ALL_(-1.0 / 6), STENCIL_ALL_(1.0 / 5)));
  series_ = stencil_fma_(square_, series_,
                         stencil_fma_(r_, STENCIL_ALL_(-1.0 / 4), STENCIL_ALL_(1.0 / 3)));
  const stencil_doubles small_ = stencil_fma_(square_ * r_, series_, lost_), value_ = sum_ + small_;
  *rest_ = sum_ - value_ + small_;
  return value_;
}

// The library is within 0.511 units.
STENCIL_INLINE stencil_estimate stencil_estimate_exp(stencil_doubles x_) {
  return stencil_exp_of_sum(x_, STENCIL_ALL_(0), STENCIL_ALL_(1.031));
}

// Within 0.52.
STENCIL_INLINE stencil_estimate stencil_estimate_log(stencil_doubles x_) {
  stencil_doubles rest_;
  const stencil_doubles value_ = stencil_log_in_two(x_, &rest_);
  const stencil_estimate result_ = {
      value_, stencil_is_clear(value_, rest_, STENCIL_ALL_(1.046)) & stencil_is_ordinary(x_)};
  return result_;
}

// Within 0.511, and more as the errors of both logarithms grow with the exponent.
STENCIL_INLINE stencil_estimate stencil_estimate_pow(stencil_doubles x_, stencil_doubles y_) {
  STENCIL_UNFUSED_
  stencil_doubles rest_;
  const stencil_doubles log_ = stencil_log_in_two(x_, &rest_), product_ = y_ * log_;
  stencil_estimate result_ = stencil_exp_of_sum(
      product_, stencil_fma_(y_, rest_, stencil_fma_(y_, log_, -product_)),
      stencil_fma_(stencil_abs_doubles(product_), STENCIL_ALL_(5e-4), STENCIL_ALL_(1.031)));
  result_.sure_ &= stencil_is_ordinary(x_);
  return result_;
}

// For floats, plain series in double are enough: each has a relative error under 1e-11.

STENCIL_INLINE stencil_doubles stencil_rough_exp(stencil_doubles x_) {
  STENCIL_UNFUSED_
  const stencil_doubles shifted_ =
      stencil_fma_(x_, STENCIL_ALL_(1 / STENCIL_LN2_), STENCIL_ALL_(STENCIL_ROUNDER_));
  const stencil_doubles r_ = stencil_fma_(shifted_ - STENCIL_ROUNDER_, STENCIL_ALL_(-STENCIL_LN2_),
                                          x_),
                        square_ = r_ * r_;
  stencil_doubles sum_ = stencil_fma_(r_, STENCIL_ALL_(1.0 / 362880), STENCIL_ALL_(1.0 / 40320));
  sum_ = stencil_fma_(square_, sum_,
                      stencil_fma_(r_, STENCIL_ALL_(1.0 / 5040), STENCIL_ALL_(1.0 / 720)));
  sum_ = stencil_fma_(square_, sum_,
                      stencil_fma_(r_, STENCIL_ALL_(1.0 / 120), STENCIL_ALL_(1.0 / 24)));
  sum_ = stencil_fma_(square_, sum_, stencil_fma_(r_, STENCIL_ALL_(1.0 / 6), STENCIL_ALL_(0.5)));
  sum_ = stencil_fma_(square_, sum_, r_ + 1.0);
  return (stencil_doubles)((stencil_ulongs)sum_ + ((stencil_ulongs)shifted_ << 52));
}

// ln z is 2 artanh((z - 1) / (z + 1)).
STENCIL_INLINE stencil_doubles stencil_rough_log(stencil_doubles x_) {
  STENCIL_UNFUSED_
  stencil_doubles k_;
  stencil_ulongs offset_;
  const stencil_doubles z_ = stencil_fraction(x_, &k_, &offset_);
  const stencil_doubles s_ = (z_ - 1.0) / (z_ + 1.0), square_ = s_ * s_,
                        fourth_ = square_ * square_;
  stencil_doubles sum_ = stencil_fma_(square_, STENCIL_ALL_(2.0 / 15), STENCIL_ALL_(2.0 / 13));
  sum_ = stencil_fma_(fourth_, sum_,
                      stencil_fma_(square_, STENCIL_ALL_(2.0 / 11), STENCIL_ALL_(2.0 / 9)));
  sum_ = stencil_fma_(fourth_, sum_,
                      stencil_fma_(square_, STENCIL_ALL_(2.0 / 7), STENCIL_ALL_(2.0 / 5)));
  sum_ = stencil_fma_(fourth_, sum_, stencil_fma_(square_, STENCIL_ALL_(2.0 / 3), STENCIL_ALL_(2)));
  return stencil_fma_(s_, sum_, k_ * STENCIL_LN2_);
}

// Sure if all within the error of the value round to one float.
STENCIL_INLINE stencil_estimate stencil_as_float(stencil_doubles value_, stencil_doubles error_,
                                                 stencil_mask is_in_range_) {
  STENCIL_UNFUSED_
  const stencil_estimate result_ = {
      value_, is_in_range_ & stencil_where(stencil_convert(value_ - error_, stencil_floats) ==
                                           stencil_convert(value_ + error_, stencil_floats))};
  return result_;
}

// Before it rounds, the library is within 1.69 * 2^-34 of the value.
STENCIL_INLINE stencil_estimate stencil_estimate_expf(stencil_doubles x_) {
  const stencil_doubles value_ = stencil_rough_exp(x_);
  return stencil_as_float(value_, value_ * 2.5e-10, stencil_where(stencil_abs_doubles(x_) < 87.0));
}

// It is within 2.4e-9, as a trial of every float shows.
STENCIL_INLINE stencil_estimate stencil_estimate_logf(stencil_doubles x_) {
  return stencil_as_float(stencil_rough_log(x_), STENCIL_ALL_(3e-9),
                          stencil_is_ordinary(x_) & stencil_where(x_ >= (double)__FLT_MIN__));
}

// Its logarithm is within 1.83 * 2^-33.
STENCIL_INLINE stencil_estimate stencil_estimate_powf(stencil_doubles x_, stencil_doubles y_) {
  STENCIL_UNFUSED_
  const stencil_doubles product_ = y_ * stencil_rough_log(x_),
                        size_ = stencil_abs_doubles(product_);
  const stencil_doubles value_ = stencil_rough_exp(product_);
  return stencil_as_float(
      value_, value_ * ((size_ + 1.0) * 2.5e-10),
      stencil_is_ordinary(x_) & stencil_where((x_ >= (double)__FLT_MIN__) & (size_ < 87.0)));
}

#define STENCIL_ESTIMATE_(...) \
  if (stencil_knows_library()) estimate_ = __VA_ARGS__
#else
#define STENCIL_ESTIMATE_(...) (void)0
#endif

#define STENCIL_WIDE_OF_(x) stencil_convert(x, stencil_doubles)

// The calls stand apart, so that the usual way through a function saves no registers.
#define STENCIL_EXACT_(name, function, estimate, call)                                    \
  STENCIL_MATH_ stencil_##name stencil_mend_##function##_##name(                          \
      stencil_##name x_, stencil_##name y_, stencil_mask mask_, stencil_##name result_) { \
    for (unsigned set_ = stencil_bits(mask_); set_; set_ &= set_ - 1) {                   \
      const int lane_ = __builtin_ctz(set_);                                              \
      result_[lane_] = call;                                                              \
    }                                                                                     \
    return result_;                                                                       \
  }                                                                                       \
  STENCIL_MATH_ stencil_##name stencil_exact_##function##_##name(                         \
      stencil_##name x_, stencil_##name y_, stencil_mask mask_) {                         \
    stencil_estimate estimate_ = {{0}, {0}};                                              \
    STENCIL_ESTIMATE_(estimate);                                                          \
    const stencil_##name result_ = stencil_convert(estimate_.value_, stencil_##name);     \
    mask_ &= ~estimate_.sure_;                                                            \
    return stencil_any(mask_) ? stencil_mend_##function##_##name(x_, y_, mask_, result_)  \
                              : result_;                                                  \
  }

// A compiler that knows the base of a power, or one of a few exponents, uses other operations than
// `pow`. It gets the same chance here.
#define STENCIL_POWER_doubles(lane) __builtin_pow(x_[lane], y_[lane])
#define STENCIL_POWER_floats(lane) __builtin_powf(x_[lane], y_[lane])
#define STENCIL_IS_WHOLE_(y) ((y) == 0 || (y) == 1 || (y) == -1 || (y) == 2)
#ifdef __clang__
#define STENCIL_IS_FOLDED_(x, y) \
  (__builtin_constant_p(x) ||    \
   (__builtin_constant_p(y) && (STENCIL_IS_WHOLE_(y) || (y) * (y) == 0.25F)))
#else
#define STENCIL_IS_FOLDED_(x, y) (__builtin_constant_p(y) && STENCIL_IS_WHOLE_(y))
#endif

#define STENCIL_MATH_OF_(name, suffix)                                                      \
  STENCIL_EXACT_(name, exp, stencil_estimate_exp##suffix(STENCIL_WIDE_OF_(x_)),             \
                 stencil_libm_exp##suffix(x_[lane_]))                                       \
  STENCIL_EXACT_(name, log, stencil_estimate_log##suffix(STENCIL_WIDE_OF_(x_)),             \
                 stencil_libm_log##suffix(x_[lane_]))                                       \
  STENCIL_EXACT_(name, pow,                                                                 \
                 stencil_estimate_pow##suffix(STENCIL_WIDE_OF_(x_), STENCIL_WIDE_OF_(y_)),  \
                 stencil_libm_pow##suffix(x_[lane_], y_[lane_]))                            \
  STENCIL_INLINE stencil_##name stencil_exp_##name(stencil_##name x_, stencil_mask mask_) { \
    return stencil_exact_exp_##name(x_, x_, mask_);                                         \
  }                                                                                         \
  STENCIL_INLINE stencil_##name stencil_log_##name(stencil_##name x_, stencil_mask mask_) { \
    return stencil_exact_log_##name(x_, x_, mask_);                                         \
  }                                                                                         \
  STENCIL_INLINE stencil_##name stencil_pow_##name(stencil_##name x_, stencil_##name y_,    \
                                                   stencil_mask mask_) {                    \
    if (!STENCIL_IS_FOLDED_(x_[0], y_[0])) return stencil_exact_pow_##name(x_, y_, mask_);  \
    const stencil_##name all_ = STENCIL_OF_LANES_(STENCIL_POWER_##name);                    \
    return all_;                                                                            \
  }
STENCIL_MATH_OF_(doubles, )
STENCIL_MATH_OF_(floats, f)

#endif
