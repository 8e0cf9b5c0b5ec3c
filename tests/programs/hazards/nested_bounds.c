// A bound that is the least of many limits must not grow as the C compiler reads it.
// output: stencil_imin(
#include "case.h"

#define BELOW_4(n) i < (n) + 3 * a && i < (n) + 2 * b && i < (n) + a + b && i < (n) + c
#define BELOW_12(n) BELOW_4(n) && BELOW_4((n) + a - c) && BELOW_4((n) + b - 2 * c)

#pragma stencil kernel
void decay(int n, int a, int b, int c, const double* in, double* out) {
  for (int i = 0; i < n && BELOW_12(n) && BELOW_12(n + 5 * a - 4 * b) && BELOW_4(n + 7 * c - a); ++i)
    out[0] = out[0] / 2 + in[i];
}

int main(void) {
  FOR_EACH_SHAPE {
    double *in = field(n, 1), *out = field(n, 2);
    decay(n, nk, nj % 7 - 1, ni % 5, in, out);
    SHOW(out, n);
  }
}
