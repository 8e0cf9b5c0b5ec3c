// Tiles in time keep the bits where the ends of an axis meet, through ghost cells or a remainder.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=3 -DSTENCIL_CACHE_BYTES=2048 -DSTENCIL_TIME_STEPS=3 -DSTENCIL_STRIPS_ACROSS=2
// explain: the ghosts loop is tiled in time, along j (periodic) and i (periodic)
// explain: the channel loop is tiled in time, along k and j (periodic)
// explain: the remainders loop is tiled in time, along j (periodic)
// explain: the middle loop is not tiled in time
#include "case.h"

#pragma stencil kernel
void torus(int steps, int nj, int ni, double (*a)[ni], double (*b)[ni]) {
  if (nj < 6 || ni < 6) return;
  for (int ghosts = 0; ghosts < steps; ghosts++) {
    for (int j = 2; j < nj - 2; j++) {
      a[j][0] = a[j][ni - 4];
      a[j][1] = a[j][ni - 3];
      a[j][ni - 1] = a[j][3];
      a[j][ni - 2] = a[j][2];
    }
    for (int i = 0; i < ni; i++) {
      a[1][i] = a[nj - 3][i];
      a[nj - 2][i] = a[2][i];
    }
    for (int j = nj - 3; j >= 2; j--)
      for (int i = 2; i < ni - 2; i++)
        b[j][i] = 0.25 * (a[j - 1][i - 2] + a[j + 1][i + 2] + a[j][i - 1] + a[j + 1][i]);
    double (*old)[ni] = a;
    a = b;
    b = old;
  }
}

#pragma stencil kernel
void walls(int steps, int nk, int nj, int ni, double a[nk][nj][ni], double b[nk][nj][ni]) {
  if (nj < 3) return;
  for (int channel = 0; channel < steps; channel++) {
    for (int k = 0; k < nk; k++)
      for (int i = 0; i < ni; i++) {
        a[k][0][i] = a[k][nj - 2][i];
        a[k][nj - 1][i] = a[k][1][i];
      }
    for (int k = 1; k < nk - 1; k++)
      for (int j = 1; j < nj - 1; j++)
        for (int i = 0; i < ni; i++) b[k][j][i] = 0.5 * (a[k - 1][j + 1][i] + a[k + 1][j - 1][i]);
    for (int k = 2; k < nk - 1; k++)
      for (int j = 1; j < nj - 1; j++)
        for (int i = 0; i < ni; i++) a[k][j][i] = 0.5 * (b[k][j][i] + b[k - 1][j][i]);
  }
}

#pragma stencil kernel
void modular(int steps, int nj, int ni, double (*a)[ni], double (*b)[ni]) {
  for (int remainders = 0; remainders < steps; remainders++) {
    for (int j = 0; j < nj; j++)
      for (int i = 0; i < ni; i++)
        b[j][i] = 0.25 * (a[(j + 1) % nj][i] + a[(j + nj - 1) % nj][i] + a[j][(i + 1) % ni] + a[j][i]);
    double (*old)[ni] = a;
    a = b;
    b = old;
  }
}

#pragma stencil kernel
void from_within(int steps, int n, double* a, double* b) {
  if (n < 3) return;
  for (int middle = 0; middle < steps; middle++) {
    a[0] = a[n / 2];
    for (int i = 1; i < n - 1; i++) b[i] = 0.5 * (a[i - 1] + a[i + 1]);
    for (int i = 1; i < n - 1; i++) a[i] = b[i];
  }
}

int main(void) {
  static const int shapes[][3] = {{1, 1, 1}, {2, 3, 6}, {3, 5, 13}, {5, 19, 30}, {45, 47, 101}};
  for (int s = 0; s < 5; s++) {
    for (int steps = 0; steps < 12; steps += 1 + steps / 2) {
      const int nk = shapes[s][0], nj = shapes[s][1], ni = shapes[s][2], n = nk * nj * ni;
      double *a = field(n, 1), *b = field(n, 2);
      torus(steps, nk * nj, ni, (void*)a, (void*)b);
      SHOW(a, n);
      walls(steps, nk, nj, ni, (void*)a, (void*)b);
      SHOW(a, n);
      modular(steps, nk * nj, ni, (void*)a, (void*)b);
      from_within(steps, n, a, b);
      SHOW(a, n);
      SHOW(b, n);
    }
  }
}
