// In-place sweeps on several threads: in time, in space, and in both directions.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=3 -DSTENCIL_CACHE_BYTES=4096
// explain: the t loop is shared among threads, as a wavefront along j
// explain: the row loop is shared among threads, as a wavefront along column
// explain: the up loop is shared among threads, as a wavefront along j
// explain: the down loop is shared among threads, as a wavefront along j
// explain: no wavefront for the mirror loop
#include "case.h"

#pragma stencil kernel
void seidel(int steps, int nj, int ni, double a[nj][ni]) {
  if (ni < 2) return;
  for (int t = 0; t < steps; t++) {
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++)
        a[j][i] = 0.2 * (a[j - 1][i + 1] + a[j][i - 1] + a[j][i + 1] + a[j + 1][i - 1] + a[j][i]);
    for (int j = 0; j < nj; j++) a[j][0] = a[j][1];
  }
}

#pragma stencil kernel
double one_sweep(int nj, int ni, double a[nj][ni]) {
  for (int row = 1; row < nj - 1; row++)
    for (int column = 2; column < ni - 2; column++)
      a[row][column] = 0.3 * (a[row - 1][column + 2] + a[row][column - 1] + a[row + 1][column - 2]);
  return a[nj - 1][0];
}

#pragma stencil kernel
void symmetric(int nk, int nj, int ni, double v[nk][nj][ni]) {
  for (int up = 1; up < nk; up++)
    for (int j = 1; j < nj; j++)
      for (int i = 1; i < ni; i++)
        v[up][j][i] -= 0.2 * (v[up - 1][j][i] + v[up][j - 1][i] + v[up][j][i - 1]);
  for (int down = nk - 2; down >= 0; down--)
    for (int j = nj - 2; j >= 0; j--)
      for (int i = ni - 2; i >= 0; i--)
        v[down][j][i] += 0.2 * (v[down + 1][j][i] + v[down][j + 1][i] + v[down][j][i + 1]);
}

#pragma stencil kernel
void reflected(int nj, int ni, double a[nj][ni]) {
  for (int mirror = 1; mirror < nj; mirror++)
    for (int i = 1; i < ni; i++) a[mirror][i] = 0.5 * (a[mirror][i - 1] + a[mirror - 1][ni - 1 - i]);
}

int main(void) {
  static const int shapes[][3] = {{1, 1, 1}, {3, 3, 3}, {5, 6, 5}, {9, 70, 40}, {21, 13, 170}};
  for (int s = 0; s < 5; s++) {
    const int nk = shapes[s][0], nj = shapes[s][1], ni = shapes[s][2], n = nk * nj * ni;
    double* a = field(n, 1);
    for (int steps = 0; steps < 20; steps += 1 + steps) seidel(steps, nk * nj, ni, (void*)a);
    printf("%a\n", one_sweep(nk * nj, ni, (void*)a));
    symmetric(nk, nj, ni, (void*)a);
    reflected(nk * nj, ni, (void*)a);
    SHOW(a, n);
  }
}
