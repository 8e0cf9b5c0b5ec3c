// A compiler replaces pow where it knows an argument, so each version must let it know the same.
// build-flags: -fno-math-errno
#include <math.h>

#include "case.h"

#define SQUARE 2.0
#define INVERSE -1.0
#define ROOT 0.5
#define FOUR 4.0
#define TEN 10.0

#pragma stencil kernel
__attribute__((noinline)) void powers(int n, double given, const double* a, double* out) {
  for (int i = 0; i < n; ++i) {
    out[i] = pow(a[i], SQUARE);
    out[n + i] = pow(a[i], INVERSE);
    out[2 * n + i] = pow(a[i], ROOT);
    out[3 * n + i] = pow(SQUARE, a[i]);
    out[4 * n + i] = pow(FOUR, a[i]);
    out[5 * n + i] = pow(ROOT, a[i]);
    out[6 * n + i] = pow(TEN, a[i]);
    out[7 * n + i] = pow(a[i], given);
  }
}

int main(void) {
  enum { n = 20000 };
  volatile double two = 2;
  double *a = field(n, 1), *out = field(8 * n, 2);
  for (int i = 0; i < n; ++i) a[i] = fabs(a[i]) / 3 + 0.1;
  powers(n, two, a, out);
  for (int part = 0; part < 8; ++part) SHOW(out + part * n, n);
}
