// A column's coefficients are computed within its sweep, though the first and last are set apart
// or corrected. Slabs take several rows where the levels lie whole pages apart.
// expect: parallel
// explain: below is computed where it is used
// explain: above is computed where it is used
// explain: middle is computed where it is used
// explain: stale is stored, not recomputed
// output: stencil_slab_rows(
#include "case.h"

#pragma stencil kernel
void solve(int nk, int nj, int ni, double mix[nk][nj][ni], double q[nk][nj][ni]) {
  if (nk < 2) return;
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      double below[nk], middle[nk], above[nk], ratio[nk];
      for (int k = 0; k < nk; ++k) below[k] = -0.25 * mix[k][j][i];
      above[nk - 1] = 0;
      for (int k = 1; k < nk; ++k) above[k - 1] = -0.5 * mix[k][j][i];
      for (int k = 0; k < nk; ++k) middle[k] = 4 + mix[k][j][i];
      middle[0] += 1;
      middle[nk - 1] *= 2;
      below[1] = -0.125;
      ratio[0] = above[0] / middle[0];
      for (int k = 1; k < nk; ++k) {
        const double pivot = 1 / (middle[k] - below[k] * ratio[k - 1]);
        ratio[k] = above[k] * pivot;
        q[k][j][i] = (q[k][j][i] - below[k] * q[k - 1][j][i]) * pivot;
      }
      for (int k = nk - 2; k >= 0; --k) q[k][j][i] -= ratio[k] * q[k + 1][j][i];
    }
}

// The sweep overwrites what the coefficients were made of.
#pragma stencil kernel
void overwritten(int nk, int nj, int ni, double q[nk][nj][ni]) {
  if (nk < 2) return;
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      double stale[nk];
      stale[0] = 1;
      for (int k = 1; k < nk; ++k) stale[k] = 0.5 * q[k - 1][j][i];
      for (int k = 1; k < nk; ++k) q[k][j][i] = stale[k] - stale[k - 1] * q[k - 1][j][i];
    }
}

static void run(int nk, int nj, int ni) {
  const int n = nk * nj * ni;
  double *mix = field(n, 1), *q = field(n, 2);
  solve(nk, nj, ni, (void*)mix, (void*)q);
  SHOW(q, n);
  overwritten(nk, nj, ni, (void*)q);
  SHOW(q, n);
  free(mix), free(q);
}

int main(void) {
  FOR_EACH_SHAPE if (n > 0) run(nk, nj, ni);
  run(9, 64, 72);
  run(5, 34, 256);
}
