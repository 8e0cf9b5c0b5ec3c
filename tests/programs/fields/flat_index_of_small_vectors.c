// x[(k * nj + j) * ni + i][a] has the grid's axes, so its independent columns get threads.
// expect: parallel
#include "case.h"

#pragma stencil kernel
void back_substitute(int nk, int nj, int ni, const double* u, double (*x)[3]) {
  for (int k = 0; k < nk; k++)
    for (int j = nj - 2; j >= 0; j--)
      for (int i = 0; i < ni; i++) {
        const int c = (k * nj + j) * ni + i;
        for (int a = 0; a < 3; a++) x[c][a] -= 0.1 * u[c] * x[c + ni][a];
      }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *u = field(n, 1), *x = field(3 * n, 2);
    back_substitute(nk, nj, ni, u, (double (*)[3])x);
    SHOW(x, 3 * n);
  }
}
