// A rare branch that picks its offsets with `if` costs the common, affine branch nothing.
// expect: parallel
#include "case.h"

#pragma stencil kernel
void refine(const double* c, int ck, int cj, int ci, double* f, int fk, int fj, int fi) {
  int k, j, i, sk, sj, si, odd;
  if (fk != 3 && fj != 3 && fi != 3) {
    for (k = 0; k < ck; k++)
      for (j = 0; j < cj; j++)
        for (i = 0; i < ci; i++) f[(2 * k * fj + 2 * j) * fi + 2 * i] += c[(k * cj + j) * ci + i];
  } else {
    if (fi == 3) { si = 2; odd = 1; } else { si = 1; odd = 0; }
    if (fj == 3) sj = 2; else sj = 1;
    if (fk == 3) sk = 2; else sk = 1;
    for (k = sk; k < ck; k++)
      for (j = sj; j < cj; j++) {
        const int row = ((2 * k - sk - 1) * fj + 2 * j - sj - 1) * fi, from = ((k - 1) * cj + j - 1) * ci;
        for (i = si; i < ci; i++) f[row + 2 * i - si - 1] += c[from + i - 1];
        for (i = 1; i < ci; i++) f[row + 2 * i - odd - 1] += 0.5 * (c[from + i] + c[from + i - 1]);
      }
  }
}

int main() {
  FOR_EACH_SHAPE {
    double *c = field(n, 1), *f = field(8 * n, 2);
    refine(c, nk, nj, ni, f, 2 * nk, 2 * nj, 2 * ni);
    SHOW(f, 8 * n);
  }
}
