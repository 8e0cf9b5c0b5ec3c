// Time loops in skewed tiles: radii, boundaries, rotations, sources and colours.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=3 -DSTENCIL_CACHE_BYTES=4096 -DSTENCIL_TIME_STEPS=4 -DSTENCIL_STRIPS_ACROSS=2
// explain: the line loop is tiled in time, along i: each step lags 6
// explain: the walls loop is tiled in time, along j and i
// explain: the j loop is unrolled and jammed, 2 rows at once
// explain: the wave loop is tiled in time, along k and j: each step lags 2
// explain: the colours loop is tiled in time, along j and i
// explain: the levels loop is tiled in time, along j and i
// explain: the back loop is tiled in time, along j and i
// explain: the periodic loop is tiled in time, along i (periodic)
#include "case.h"

#pragma stencil kernel
void lopsided(int steps, int n, double* a, double* b) {
  for (int line = 0; line < steps; line++) {
    for (int i = 3; i < n - 1; i++) b[i] = 0.4 * a[i - 3] + 0.6 * a[i + 1];
    for (int i = 0; i < n - 1; i++) a[i] = 0.5 * (b[i] + b[i + 1]);
  }
}

#pragma stencil kernel
double bounded(int steps, int nj, int ni, const double* signal, double* u, double* v) {
  double time = 0;
  if (nj < 3 || ni < 3) return time;
  for (int walls = 0; walls < steps; walls++) {
    time += 0.125;
    for (int i = 0; i < ni; i++) {
      u[i] = signal[walls];
      u[(nj - 1) * ni + i] = u[(nj - 2) * ni + i];
    }
    for (int j = 0; j < nj; j++) {
      u[j * ni] = u[j * ni + 1];
      u[j * ni + ni - 1] = time;
    }
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++) {
        const int c = j * ni + i;
        v[c] = 0.25 * (u[c - 1] + u[c + 1] + u[c - ni] + u[c + ni]);
      }
    if (walls % 3 == 0) v[nj / 2 * ni + ni / 2] += time;
    double* old = u;
    u = v;
    v = old;
  }
  return time + u[ni + 1];
}

#pragma stencil kernel
void rotating(int steps, int nk, int nj, int ni, double (*restrict a)[nj][ni],
              double (*restrict b)[nj][ni], double (*restrict c)[nj][ni]) {
  for (int wave = 1; wave <= steps; wave++) {
    for (int k = 2; k < nk - 2; k++)
      for (int j = 2; j < nj - 2; j++)
        for (int i = 2; i < ni - 2; i++) {
          double sum = 0;
          for (int r = 1; r <= 2; r++)
            sum += b[k - r][j][i] + b[k + r][j][i] + b[k][j - r][i] + b[k][j + r][i] + b[k][j][i - r];
          c[k][j][i] = 0.15 * sum - 0.5 * a[k][j][i];
        }
    double (*oldest)[nj][ni] = a;
    a = b;
    b = c;
    c = oldest;
  }
}

#pragma stencil kernel
void red_black(int steps, int nj, int ni, double p[nj][ni]) {
  for (int colours = 0; colours < steps; colours++)
    for (int colour = 0; colour < 2; colour++)
      for (int j = 1; j < nj - 1; j++)
        for (int i = 1 + (j + colour) % 2; i < ni - 1; i += 2)
          p[j][i] = 0.25 * (p[j - 1][i] + p[j + 1][i] + p[j][i - 1] + p[j][i + 1]);
}

#pragma stencil kernel
void two_levels(int steps, int nj, int ni, double u[2][nj][ni]) {
  for (int levels = 0; levels < steps; levels++)
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni; i++)
        u[(levels + 1) % 2][j][i] = 0.5 * u[levels % 2][j + 1][i - 1] + 0.5 * u[levels % 2][j - 1][i];
}

#pragma stencil kernel
void backwards(int steps, int nj, int ni, int halo, double a[nj][ni], double b[nj][ni]) {
  for (int back = steps; back > 0; back--) {
    for (int j = nj - 2; j >= 1; j--)
      for (int i = ni - 2; i >= 1; i--) b[j][i] = 0.5 * (a[j + 1][i - 1] + a[j - 1][i + 1]) + back;
    for (int j = 0; j < nj - 2 * halo; j++)
      for (int i = 1; i < ni - 1; i++) a[j + halo][i] = 0.5 * b[j + halo - 1][i + 1];
  }
}

#pragma stencil kernel
void paired(int steps, int nj, int ni, double (*a)[ni], double (*b)[ni]) {
  for (int t = 0; t < steps; t++) {
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++)
        b[j][i] = 0.2 * (a[j][i] + a[j][i - 1] + a[j][i + 1] + a[j + 1][i] + a[j - 1][i]);
    double (*old)[ni] = a;
    a = b;
    b = old;
  }
}

#pragma stencil kernel
void wrapped(int steps, int n, double* a, double* b) {
  if (n < 3) return;
  for (int periodic = 0; periodic < steps; periodic++) {
    a[0] = a[n - 2];
    for (int i = 1; i < n - 1; i++) b[i] = 0.5 * (a[i - 1] + a[i + 1]);
    for (int i = 1; i < n - 1; i++) a[i] = b[i];
  }
}

int main(void) {
  static const int shapes[][3] = {{1, 1, 1}, {3, 3, 3}, {5, 6, 5}, {9, 7, 40}, {41, 13, 27}};
  for (int s = 0; s < 5; s++) {
    for (int steps = 0; steps < 12; steps += 1 + steps / 2) {
      const int nk = shapes[s][0], nj = shapes[s][1], ni = shapes[s][2], n = nk * nj * ni;
      double *a = field(n, 1), *b = field(n, 2), *c = field(n, 3), *both = field(2 * n, 4);
      lopsided(steps, n, a, b);
      printf("%a\n", bounded(steps, nk * nj, ni, field(steps, 5), a, b));
      rotating(steps, nk, nj, ni, (void*)a, (void*)b, (void*)c);
      red_black(steps, nk * nj, ni, (void*)c);
      two_levels(steps, nk * nj, ni, (void*)both);
      backwards(steps, nk * nj, ni, 2, (void*)a, (void*)c);
      paired(steps, nk * nj, ni, (void*)a, (void*)b);
      wrapped(steps, n, b, c);
      SHOW(a, n);
      SHOW(b, n);
      SHOW(c, n);
      SHOW(both, 2 * n);
    }
  }
}
