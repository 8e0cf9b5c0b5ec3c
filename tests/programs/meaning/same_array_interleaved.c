// A loop's vectors must not reorder accesses to one element under two names.
// expect: fallback
#include <stdio.h>
#pragma stencil kernel
void push(int n, const double* in, double* out) {
  for (int i = 0; i < n; ++i) {
    out[2 * i + 1] = in[2 * i + 1] + 1;
    out[2 * i] = in[2 * i] + in[2 * i + 1];
  }
}
int main(void) {
  static double p[400000];
  push(200000, p, p);
  printf("%g %g\n", p[10], p[11]);
}
