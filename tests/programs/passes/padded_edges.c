// With no loop over j, only the fixed rows tell that a padded plane has rows.
#include "case.h"

#pragma stencil kernel
void edges(int steps, int nk, int nj, int ni, int ld, double* u) {
  if (nj < 2) return;
  for (int t = 0; t < steps; t++) {
    for (int k = 0; k < nk; ++k)
      for (int i = 0; i < ni; i++) u[k * nj * ld + i] += t * u[(k * nj + 1) * ld + i];
    for (int k = 0; k < nk; ++k)
      for (int i = 0; i < ni; ++i) u[(k * nj + nj - 1) * ld + i] -= u[(k * nj + nj - 2) * ld + i];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double* u = field(n + nk * nj, 1);
    edges(3, nk, nj, ni, ni + 1, u);
    SHOW(u, n + nk * nj);
  }
}
