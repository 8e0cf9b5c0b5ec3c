// An element that several statements update is stored once, unless another name may see it between.
// build-flags: -DSTENCIL_MIN_WORK=0
// cuda: refused a team of the host's threads runs this
// explain: the d loop is written out
// output: double out_here =
// output-not: double sum_here
#include "case.h"

#pragma stencil kernel
void star(int nj, int ni, const double* in, double* out) {
#pragma omp for
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) {
      for (int d = -1; d <= 1; d++) out[j * ni + i] += 0.25 * in[(j + d) * ni + i];
      if (in[j * ni + i + 1] > 1) out[j * ni + i] *= 0.5;
      out[j * ni + i] -= in[j * ni + i - 1];
    }
}

#pragma stencil kernel
void twice(int n, const double* term, double* sum) {
  for (int c = 0; c < n; c++) {
    sum[c] += term[c];
    sum[c] *= term[c];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *in = field(n, 1), *out = field(n, 2);
    star(nk * nj, ni, in, out);
    twice(n, out, out);
    SHOW(out, n);
  }
}
