// Minima and maxima over NaNs and signed zeros, integer reductions of mixed types, a clause that
// covers only one loop, and subscripts and bounds that depend on data.
// expect: parallel
// cuda: fallback
#include <math.h>

#include "case.h"

#define KERNEL _Pragma("stencil kernel")
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

KERNEL
static void extremes(int n, const double* a, double* out) {
  double p = out[0], q = p, r = p, s = p, t = p, u = p, v = p, w = p, x = 0;
  for (int i = 0; i < n; ++i) {
    p = MIN(p, a[i]);
    q = MIN(a[i], q);
    r = MAX(r, a[i]);
    s = MAX(a[i], s);
    t = t <= a[i] ? t : a[i];
    u = a[i] >= u ? a[i] : u;
    if (a[i] <= v) v = a[i];
    if (i % 5000 < 9) w = a[i] >= w ? w : a[i];
    x = fmax(x, fabs(a[i]));
  }
  printf("%g %g %g %g %g %g %g %g %g\n", p, q, r, s, t, u, v, w, x);
}

KERNEL
static void integers(int n, const double* a, double* out) {
  int sum = 1;
  short narrow = 2;
  unsigned char parity = 3;
  unsigned short product = 3;
  long wide = 4, least = 5;
  unsigned long most = 0;
  for (int i = 0; i < n; ++i) {
    const int v = a[i] > 0 ? i : -i;
    sum -= (long)v;
    narrow += v;
    parity ^= v;
    product *= i % 3 * 2 + 5;
    wide += (unsigned)v;
    least = MIN(least, (long)v);
    most = MAX(most, (unsigned long)v);
  }
  printf("%d %d %d %d %ld %ld %lu\n", sum, narrow, parity, product, wide, least, most);
  (void)out;
}

KERNEL
static void one_clause(int n, const double* a, double* out) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += a[i] > 0;
  for (int i = 0; i < n; ++i) sum += a[i] > 0 ? a[i] : 0.1;
  out[0] = sum;
}

KERNEL
static void searches(int n, const double* a, double* out) {
  double twice[n + 1];
  for (int i = 0; i < n; ++i) twice[i] = a[i] > 0 ? 2 * a[i] : i;
  for (int i = 1; i < n - 1; ++i) {
    const int upwind = a[i] > 0 ? i - 1 : i + 1;
    int below = i;
    while (below > 0 && below > i - 3 && a[below] > 0) --below;
    int above = i;
    for (int round = 0; round < 3; ++round)
      if (above < n - 1 && a[above] > 0) ++above;
    out[i] = twice[upwind] + twice[below] + twice[above];
  }
}

KERNEL
static int bound_overwritten(const int* n, int* c) {
  int i;
  for (i = 0; i < n[0]; ++i) c[i] = c[i - 1] - 1;
  return i;
}

KERNEL
static int start_overwritten(const int* n, int* c) {
  int i;
  for (i = n[0]; i >= 0; --i) c[i] = c[i + 1] - 1;
  return i;
}

int main(void) {
  int cells[12] = {0, 0, 0, 0, 7};
  printf("%d\n", bound_overwritten(cells + 4, cells + 1));
  cells[4] = 7;
  printf("%d\n", start_overwritten(cells + 4, cells + 1));
  void (*const kernels[])(int, const double*, double*) = {extremes, integers, one_clause, searches};
  for (int round = 0; round < 12; ++round) {
    for (int k = 0; k < 4; ++k) {
      const int n = round == 11 ? 0 : 40000 + round;
      double* a = field(n, round);
      double* out = field(n + 1, 2);
      for (int i = 0; i < n; ++i) {
        const double zero = a[i] > 1.4 ? 0.0 : -0.0;
        a[i] = round % 3 == 0 ? a[i] - 1 : round % 3 == 1 || a[i] > 1.3 ? zero : a[i];
        if (round >= 3 && round < 9 && (i == 2047 || i == 5003 || i == (round < 6 ? 4096 : n - 1)))
          a[i] = NAN;
      }
      if (round == 9) out[0] = NAN;
      if (round == 10) out[0] = -0.0;
      kernels[k](n, a, out);
      SHOW(out, n);
      free(a);
      free(out);
    }
  }
}
