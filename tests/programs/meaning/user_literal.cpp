// A user-defined literal is applied once.
// expect: parallel
// cuda: refused long double
#include "case.h"

constexpr double operator""_km(long double x) { return x * 1000; }

#pragma stencil kernel
void gradient(int n, const double* a, double* out) {
  for (int i = 0; i < n - 1; ++i) out[i] = (a[i + 1] - a[i]) / 1.5_km;
}

int main() {
  const int n = 200000;
  double *a = field(n, 1), *out = field(n, 2);
  gradient(n, a, out);
  printf("%g\n", out[0]);
}
