#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int steps = sizes[0], ny = sizes[1], nx = sizes[2];
  const double ce = 0.5, ch = 0.7;
  const double* signal = fields[3];
  double *ex = fields[0], *ey = fields[1], *hz = fields[2];
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int x = 0; x < nx - 1; x++) {
      ex[x] = signal[t];
      ex[(ny - 1) * nx + x] = 0;
    }
#pragma omp parallel for
    for (int y = 0; y < ny - 1; y++) {
      const int row = y * nx;
      ey[row] = 0;
      ey[row + nx - 1] = 0;
    }
#pragma omp parallel for
    for (int y = 1; y < ny - 1; y++)
      for (int x = 0; x < nx - 1; x++)
        ex[y * nx + x] += ce * (hz[y * nx + x] - hz[(y - 1) * nx + x]);
#pragma omp parallel for
    for (int y = 0; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++) ey[y * nx + x] -= ce * (hz[y * nx + x] - hz[y * nx + x - 1]);
#pragma omp parallel for
    for (int y = 0; y < ny - 1; y++)
      for (int x = 0; x < nx - 1; x++)
        hz[y * nx + x] +=
            ch * (ex[(y + 1) * nx + x] - ex[y * nx + x] - ey[y * nx + x + 1] + ey[y * nx + x]);
  }
}
