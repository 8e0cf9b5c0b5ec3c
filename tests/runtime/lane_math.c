// Compares exp, log and pow in lanes with the library's scalar calls, bit for bit.
//
//   lane_math COUNT STRIDE
//
// It takes COUNT random inputs for each function, every pair of special values, and every STRIDE-th
// float. It prints how many differ, and what share of ordinary inputs needed no scalar call.
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <stencil/runtime.h>
#include <string.h>
// After runtime.h.
#include <stencil/lanes.h>

static uint64_t mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27) * 0x94d049bb133111ebU;
  return x ^ x >> 31;
}

static double fraction(uint64_t bits) { return (double)(int64_t)bits / 9223372036854775808.0; }

// Any bits at all, numbers near 1 or near 0, and the ranges in which results are finite.
static double input(uint64_t seed, int kind) {
  const uint64_t bits = mix(seed * 0x9e3779b97f4a7c15U);
  const double small = fraction(bits) / (double)(1ULL << mix(bits) % 60);
  double any;
  memcpy(&any, &bits, sizeof any);
  const double all[] = {any, 1 + small, small, 750 * fraction(bits), 4 * fabs(fraction(bits)), 90 * fraction(bits), 1 / small};
  return all[kind % 7];
}

#define DIFFERS(vector, scalar) (memcmp(&(__typeof__(scalar)){vector}, &(__typeof__(scalar)){scalar}, sizeof(scalar)) != 0)

static long doubles_that_differ(stencil_doubles x, stencil_doubles y) {
  const stencil_mask all = stencil_all_lanes();
  const stencil_doubles e = stencil_exp_doubles(x, all), l = stencil_log_doubles(x, all), p = stencil_pow_doubles(x, y, all);
  long count = 0;
  for (int n = 0; n < STENCIL_WIDTH; ++n)
    count += DIFFERS(e[n], exp(x[n])) + DIFFERS(l[n], log(x[n])) + DIFFERS(p[n], pow(x[n], y[n]));
  return count;
}

static long floats_that_differ(stencil_floats x, stencil_floats y) {
  const stencil_mask all = stencil_all_lanes();
  const stencil_floats e = stencil_exp_floats(x, all), l = stencil_log_floats(x, all), p = stencil_pow_floats(x, y, all);
  long count = 0;
  for (int n = 0; n < STENCIL_WIDTH; ++n)
    count += DIFFERS(e[n], expf(x[n])) + DIFFERS(l[n], logf(x[n])) + DIFFERS(p[n], powf(x[n], y[n]));
  return count;
}

static long differ(stencil_doubles x, stencil_doubles y) {
  return doubles_that_differ(x, y) + floats_that_differ(stencil_convert(x, stencil_floats), stencil_convert(y, stencil_floats));
}

static long random_inputs(long first, long count) {
  long wrong = 0;
  for (long at = first; at < first + count; at += STENCIL_WIDTH) {
    const int kinds = (int)(at / 64 % 49);
    stencil_doubles x, y;
    for (int n = 0; n < STENCIL_WIDTH; ++n) x[n] = input(2 * (at + n), kinds), y[n] = input(2 * (at + n) + 1, kinds / 7);
    wrong += differ(x, y);
  }
  return wrong;
}

static long special_inputs(void) {
  const double special[] = {0, 1, 2, 0.5, 3, 10, INFINITY, NAN, DBL_MIN, DBL_MAX, DBL_MIN / 8, FLT_MIN, FLT_MAX, FLT_MIN / 8, 709.78, 745.13, 88.72, 103.97, 700, 87, 1 + DBL_EPSILON, 1 - DBL_EPSILON / 2};
  const int count = 2 * sizeof special / sizeof *special;
  long wrong = 0;
  for (int a = 0; a < count; ++a)
    for (int b = 0; b < count; ++b)
      wrong += differ(stencil_splat_doubles(a % 2 ? -special[a / 2] : special[a / 2]), stencil_splat_doubles(b % 2 ? -special[b / 2] : special[b / 2]));
  return wrong;
}

static long all_floats(long stride) {
  long wrong = 0;
#pragma omp parallel for reduction(+ : wrong) schedule(dynamic, 65536)
  for (long at = 0; at < 1L << 32; at += STENCIL_WIDTH * stride) {
    stencil_uints bits;
    stencil_floats y;
    for (int n = 0; n < STENCIL_WIDTH; ++n) bits[n] = (unsigned)(at + n), y[n] = (float)(4 * fraction(mix(at + n)));
    wrong += floats_that_differ((stencil_floats)bits, y);
  }
  return wrong;
}

static int percent_in_vectors(void) {
  int sure = 0;
#ifdef STENCIL_MATH_TABLES_H
  for (int n = 0; n < 1000 && stencil_knows_library(); ++n)
    sure += stencil_any(stencil_estimate_pow(stencil_splat_doubles(input(n, 4)), stencil_splat_doubles(1.4)).sure_);
#endif
  return sure / 10;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long count = atol(argv[1]), batch = 4096;
  long wrong = special_inputs() + all_floats(atol(argv[2]));
#pragma omp parallel for reduction(+ : wrong)
  for (long first = 0; first < count; first += batch) wrong += random_inputs(first, batch);
  const int share = percent_in_vectors();
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int n = 0; n < 3; ++n) {
    fesetround(modes[n]);
    wrong += special_inputs() + random_inputs(0, batch);
  }
  printf("%ld differ, %d%% in vectors\n", wrong, share);
}
