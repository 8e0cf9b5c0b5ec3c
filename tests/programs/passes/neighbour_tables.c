// Subscripts that come from a table have an extent, so the nests are fused, and run on threads and
// in vectors. A table that has a mark for "none" gives no extent, and fails no check.
// expect: parallel
// expect: host
// output: stencil_least_entry(west[0]
// output: stencil_greatest_entry(north[0]
// output: stencil_least_entry(cell[0]
// explain: the i loop and the one at line 33 are fused
// output-not: stencil_least_entry(upstream
#include "case.h"

#pragma stencil kernel
void diffuse(int steps, int nj, int ni, const int* west, const short* east, const long* north,
             double* a, double* flux) {
  for (int step = 0; step < steps; ++step) {
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i)
        flux[j * ni + i] = a[j * ni + west[i]] + a[north[j] * ni + east[i] - 1] - 2 * a[j * ni + i];
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) a[j * ni + i] += 0.1 * flux[north[j] * ni + i];
  }
}

#pragma stencil kernel
void drain(int nj, int ni, const int* upstream, const double* a, double* restrict out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = upstream[i] < 0 ? 0 : a[j * ni + upstream[i]];
}

// A chain of loops with a gather in each is fused, also where only one gather is certain.
#pragma stencil kernel
void relax(int n, const int* cell, const double* volume, double* e, double* p) {
  for (int i = 0; i < n; ++i) {
    const int c = cell[i];
    p[i] = e[i] / volume[c] + 1 / (e[i] + 2) + 1 / (e[i] + 3) + 1 / (e[i] + 4);
  }
  for (int i = 0; i < n; ++i)
    if (p[i] > 1.7) e[i] -= 1 / (volume[cell[i]] + p[i]) + 1 / (p[i] + 2) + 1 / (p[i] + 3);
}

// Two entries may be equal, so the stores of a row stay in order.
#pragma stencil kernel
void gather_up(int nj, int ni, const int* bin, const double* a, double* sums) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) sums[j * ni + bin[i]] += a[j * ni + i];
}

int main(void) {
  FOR_EACH_SHAPE {
    const int rows = nk * nj;
    int* cell = malloc(n * sizeof *cell);
    for (int i = 0; i < n; ++i) cell[i] = (int)(7L * i % n);
    double *a = field(n, 1), *b = field(n, 2);
    int *west = malloc(ni * sizeof *west), *upstream = malloc(ni * sizeof *upstream);
    short* east = malloc(ni * sizeof *east);
    long* north = malloc(rows * sizeof *north);
    for (int i = 0; i < ni; ++i) {
      west[i] = (i + ni - 1) % ni;
      east[i] = (short)(i + 1 < ni ? i + 2 : ni);
      upstream[i] = i % 3 ? i - 1 : -1000000;
    }
    for (int j = 0; j < rows; ++j) north[j] = (j + 1) % rows;
    diffuse(3, rows, ni, west, east, north, a, b);
    diffuse(0, rows, ni, NULL, NULL, NULL, a, b);
    SHOW(a, n), SHOW(b, n);
    drain(rows, ni, upstream, a, b);
    SHOW(b, n);
    for (int i = 0; i < ni; ++i) west[i] = i / 2;
    gather_up(rows, ni, west, a, b);
    SHOW(b, n);
    double* c = field(n, 3);
    relax(n, cell, c, a, b);
    SHOW(a, n), SHOW(b, n);
    free(c), free(cell);
    free(a), free(b), free(west), free(upstream), free(east), free(north);
  }
}
