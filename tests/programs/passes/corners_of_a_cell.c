// The bits of an unrolled counter become plain offsets.
// expect: parallel
// output-not: (3 >> 1)
#include "case.h"

#pragma stencil kernel
void coarsen(int nj, int ni, const double* fine, double* coarse) {
  for (int j = 0; j < nj / 2; ++j)
    for (int i = 0; i < ni / 2; ++i) {
      double sum = 0;
      for (int c = 0; c < 4; ++c) sum += fine[(2 * j + (c >> 1)) * ni + 2 * i + (c & 1)];
      coarse[j * ni + i] = sum / 4;
    }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *fine = field(n, 1), *coarse = field(n, 2);
    coarsen(nk * nj, ni, fine, coarse);
    SHOW(coarse, n);
    free(fine), free(coarse);
  }
}
