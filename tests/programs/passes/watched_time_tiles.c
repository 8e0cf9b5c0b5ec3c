// Tiles in time find each step's extremes and counts as the source does, with its zeros and NaNs.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=3 -DSTENCIL_CACHE_BYTES=2048 -DSTENCIL_TIME_STEPS=3 -DSTENCIL_STRIPS_ACROSS=2
// explain: the recorded loop is tiled in time, along j:
// explain: the overall loop is tiled in time, along k and j:
// explain: the adaptive loop is not tiled in time: line 55 needs fastest
#include <math.h>

#include "case.h"

#pragma stencil kernel
void history(int steps, int low, int nj, int ni, double (*a)[ni], double (*b)[ni], double* log) {
  for (int recorded = 0; recorded < steps; recorded++) {
    double largest = -1, least = 1;
    for (int j = low; j < nj - 1; j++)
      for (int i = 1; i < ni; i++) {
        b[j][i] = a[j - 1][i - 1] * a[j + 1][i];
        if (b[j][i] > largest) largest = b[j][i];
        least = least < b[j][i] ? least : b[j][i];
      }
    log[2 * recorded] = largest;
    log[2 * recorded + 1] = least;
    double (*old)[ni] = a;
    a = b;
    b = old;
  }
}

#pragma stencil kernel
double extremes(int steps, int nk, int nj, int ni, double a[nk][nj][ni], double b[nk][nj][ni]) {
  double peak = 0;
  int hot = 0;
  for (int overall = steps; overall > 0; overall--) {
    for (int k = 1; k < nk - 1; k++)
      for (int j = 1; j < nj - 1; j++)
        for (int i = 0; i < ni; i++) b[k][j][i] = 0.51 * (a[k - 1][j + 1][i] + a[k + 1][j - 1][i]);
    for (int k = 1; k < nk; k++)
      for (int j = 0; j < nj; j++)
        for (int i = 0; i < ni; i++) {
          a[k][j][i] = b[k - 1][j][i];
          peak = fmax(peak, a[k][j][i]);
          hot += a[k][j][i] > 1;
        }
    peak *= 0.99;
  }
  return peak + hot;
}

#pragma stencil kernel
void limited(int steps, int nj, int ni, double a[nj][ni]) {
  for (int adaptive = 0; adaptive < steps; adaptive++) {
    double fastest = 1;
    for (int j = 0; j < nj; j++)
      for (int i = 0; i < ni; i++) fastest = fmax(fastest, a[j][i]);
    for (int j = 0; j < nj; j++)
      for (int i = 0; i < ni; i++) a[j][i] += 0.5 / fastest;
  }
}

int main(void) {
  static const int shapes[][3] = {{1, 1, 1}, {3, 3, 3}, {5, 6, 5}, {31, 29, 70}};
  for (int s = 0; s < 4; s++) {
    for (int steps = 1; steps < 9; steps += 1 + steps / 2) {
      const int nk = shapes[s][0], nj = shapes[s][1], ni = shapes[s][2], n = nk * nj * ni;
      double *a = field(n, 1), *b = field(n, 2), *log = field(2 * steps, 3);
      printf("%a\n", extremes(steps, nk, nj, ni, (void*)a, (void*)b));
      limited(steps, nk * nj, ni, (void*)a);
      SHOW(a, n);
      for (int p = 0; p < n; p++) a[p] = b[p] = b[p] < 1 ? -0.0 : 0.0;
      if (steps > 4) a[n / 3] = NAN;
      history(steps, 1 + s % 2, nk * nj, ni, (void*)a, (void*)b, log);
      SHOW(log, 2 * steps);
      SHOW(b, n);
    }
  }
}
