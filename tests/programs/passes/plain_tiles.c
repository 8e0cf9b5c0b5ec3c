// Tiles that stand in for the plain loops: of one step, on any domain and any number of threads.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=2 -DSTENCIL_CACHE_BYTES=4096 -DSTENCIL_TIME_STEPS=1
// explain: the pair loop is tiled in time, along j and i
// explain: the swap loop is tiled in time, along k and j
// explain: advance together along j, with rings of rows for across, along
// output: The rows at the edges lack some of the statements.
// output-not: block_size > 1) {
// output-not: fuses
#include "case.h"

#pragma stencil kernel
void walls(int steps, int nj, int ni, double a[nj][ni], double b[nj][ni]) {
  for (int pair = 0; pair < steps; ++pair) {
    for (int j = 0; j < nj; ++j) b[j][0] = pair;
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) b[j][i] = 0.25 * (a[j][i - 1] + a[j][i + 1] + a[j - 1][i] + a[j + 1][i]);
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) a[j][i] = 0.25 * (b[j][i - 1] + b[j][i + 1] + b[j - 1][i] + b[j + 1][i]);
  }
}

#pragma stencil kernel
void levels(int steps, int nk, int nj, int ni, double (*now)[nj][ni], double (*next)[nj][ni]) {
  for (int swap = 0; swap < steps; ++swap) {
    for (int k = 1; k < nk - 1; ++k)
      for (int j = 1; j < nj - 1; ++j)
        for (int i = 0; i < ni; ++i)
          next[k][j][i] = 0.25 * (now[k - 1][j][i] + now[k + 1][j][i] + now[k][j - 1][i] + now[k][j + 1][i]);
    double(*old)[nj][ni] = now;
    now = next;
    next = old;
  }
}

#pragma stencil kernel scratch(across, along)
void staggered(int nj, int ni, double h[nj][ni], double across[nj][ni], double along[nj][ni]) {
  for (int j = 1; j < nj; ++j)
    for (int i = 1; i < ni; ++i) across[j][i] = h[j][i] * h[j - 1][i];
  for (int j = 0; j < nj - 1; ++j)
    for (int i = 1; i < ni; ++i) along[j][i] = h[j][i] * h[j + 1][i - 1];
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i)
      h[j][i] += 0.1 * (across[j + 1][i] - across[j][i] + along[j][i + 1] - along[j - 1][i]);
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *a = field(n, 1), *b = field(n, 2);
    walls(3, nk * nj, ni, (void*)a, (void*)b);
    walls(2, nk, nj * ni, (void*)a, (void*)b);
    levels(3, nk, nj, ni, (void*)a, (void*)b);
    staggered(nk * nj, ni, (void*)a, (void*)field(n, 3), (void*)field(n, 4));
    SHOW(a, n);
    SHOW(b, n);
  }
}
