// With no nest over j, the last row of a padded plane looks like the row before the next plane.
#include "case.h"

#pragma stencil kernel
void edges(int steps, int nk, int nj, int ni, int ld, double* u) {
  if (nj < 3) return;
  for (int t = 0; t < steps; t++) {
    for (int k = 0; k < nk; ++k)
      for (int i = 0; i < ni; i++) u[k * nj * ld + i] += t;
    for (int k = 0; k < nk; ++k)
      for (int i = 0; i < ni; ++i) u[(k * nj + nj - 1) * ld + i] -= t;
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double* u = field(n + nk * nj, 1);
    edges(3, nk, nj, ni, ni + 1, u);
    SHOW(u, n + nk * nj);
  }
}
