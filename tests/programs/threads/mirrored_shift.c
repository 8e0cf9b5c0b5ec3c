// A row that is split for a run-time shift still counts as a whole row of work.
// expect: parallel
#include "case.h"

static int mirror(int x, int n) { return x < 0 ? -x - 1 : x >= n ? 2 * n - 1 - x : x; }

#pragma stencil kernel
void pan(int nj, int ni, int shift, const double* in, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = 0.5 * (in[j * ni + i] + in[j * ni + mirror(i + shift, ni)]);
}

int main(void) {
  FOR_EACH_SHAPE {
    double* out = field(n, 2);
    pan(nk * nj, ni, 1, field(n, 1), out);
    SHOW(out, n);
  }
}
