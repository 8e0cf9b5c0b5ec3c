// Nests that advance together, with rings of rows and with updates in place.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=3 -DSTENCIL_CACHE_BYTES=4096 -DSTENCIL_TIME_STEPS=2
// explain: advance together along j, with rings of rows for flux, change
// explain: advance together along k, with rings of rows for heavy
// explain-not: rings of rows for halo
#include <cmath>
#include <vector>

#include "case.h"

#pragma stencil kernel scratch(flux, change)
void update(int nj, int ni, double* u, double* flux, double* change) {
  for (int j = 0; j < nj - 2; ++j)
    for (int i = 0; i < ni; ++i) flux[j * ni + i] = std::exp(-u[(j + 2) * ni + i]) - u[j * ni + i];
  for (int j = 1; j < nj - 3; ++j)
    for (int i = 1; i < ni; ++i)
      change[j * ni + i] = flux[(j + 1) * ni + i - 1] - flux[(j - 1) * ni + i] * u[(j + 1) * ni + i];
  for (int j = 2; j < nj - 3; ++j)
    for (int i = 1; i < ni; ++i) u[j * ni + i] += 0.1 * (change[j * ni + i] - change[(j - 1) * ni + i]);
}

#pragma stencil kernel
void planes(int nk, int nj, int ni, const double* in, double* out) {
  std::vector<double> heavy(nk * nj * ni);
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) heavy[(k * nj + j) * ni + i] = std::log(in[(k * nj + j) * ni + i]);
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 1; j < nj; ++j)
      for (int i = 0; i < ni; ++i) {
        const int c = (k * nj + j) * ni + i;
        out[c] = heavy[c - nj * ni] + heavy[c + nj * ni] + heavy[c - ni];
      }
}

// The first row of `halo` is read but never stored, and the last nests wrap around.
#pragma stencil kernel scratch(halo)
void unfolded(int nj, int ni, double* u, double* halo) {
  if (nj < 3) return;
  for (int j = 1; j < nj; ++j)
    for (int i = 0; i < ni; ++i) halo[j * ni + i] = u[j * ni + i] * u[(j - 1) * ni + i];
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 0; i < ni; ++i) u[j * ni + i] = halo[(j - 1) * ni + i] - halo[(j + 1) * ni + i];
  for (int i = 0; i < ni; ++i) u[i] = u[(nj - 2) * ni + i];
}

int main() {
  FOR_EACH_SHAPE {
    double *u = field(n, 1), *out = field(n, 2);
    planes(nk, nj, ni, u, out);
    update(nk * nj, ni, u, field(n, 3), field(n, 4));
    unfolded(nk * nj, ni, out, field(n, 5));
    SHOW(u, n);
    SHOW(out, n);
  }
}
