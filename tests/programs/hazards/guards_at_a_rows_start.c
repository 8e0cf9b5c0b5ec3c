// A read of the column before is never made in the first column: not in a loop that is left early,
// where it must not widen the entry checks, nor in lanes, where it must not form a subscript.
#include <math.h>

#include "case.h"

#pragma stencil kernel
void until_large(int nj, int ni, const double* in, double* work, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) work[j * ni + i] -= 1.5;
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      if (in[j * ni + i] > 1.45) break;
      out[j * ni + i] = i != 0 ? work[j * ni + i - 1] : in[j * ni + i];
    }
}

#pragma stencil kernel
void in_lanes(int nj, int ni, double in[nj][ni], double out[nj][ni]) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j][i] += exp(i % 64 == 0 ? in[j][i] : in[j][i - 1]);
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *in = field(n, 1), *work = field(n, 2), *out = field(n, 3);
    until_large(nk * nj, ni, in, work, out);
    in_lanes(nk * nj, ni, (void*)in, (void*)out);
    SHOW(out, n);
    free(in), free(work), free(out);
  }
}
