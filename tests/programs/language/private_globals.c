// A global that a directive makes private keeps its value, unless it is lastprivate.
// expect: parallel
// build-flags: -fopenmp -DSTENCIL_MIN_WORK=0
#include "case.h"

double twice = 7, offset = 3, last = 1;
int i = 5;

#pragma stencil kernel
void square(int nj, int ni, const double* q, double* f) {
#pragma omp parallel for private(twice, i) firstprivate(offset)
  for (int j = 0; j < nj; j++)
    for (i = 0; i < ni; i++) {
      twice = 2 * q[j * ni + i];
      f[j * ni + i] = twice * twice + offset;
    }
}

#pragma stencil kernel
void keep(int n, const double* q, double* f) {
  if (n < 1) return;
#pragma omp parallel for firstprivate(last) lastprivate(last)
  for (int c = 0; c < n; c++) {
    last = 3 * q[c];
    f[c] += last;
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *q = field(n, 1), *f = field(n, 2);
    square(nk * nj, ni, q, f);
    keep(n, q, f);
    SHOW(f, n);
    printf("%a %a %a %d\n", twice, offset, last, i);
  }
}
