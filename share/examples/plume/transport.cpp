#include "model.h"

// Third-order upwind, for a wind that blows from `behind` to `ahead`.
static double flux(double wind, double behind, double here, double ahead) {
  return wind * (5 * here + 2 * ahead - behind) / 6;
}

void Transport::step(const Field& gas, Field& next) {
  const int nx = gas.nx(), ny = gas.ny();
#pragma omp parallel for
  for (int j = 0; j < ny; ++j)
    for (int i = -1; i < nx; ++i) east_(i, j) = flux(0.1, gas(i - 1, j), gas(i, j), gas(i + 1, j));
#pragma omp parallel for
  for (int j = -1; j < ny; ++j)
    for (int i = 0; i < nx; ++i) north_(i, j) = flux(0.05, gas(i, j - 1), gas(i, j), gas(i, j + 1));
#pragma omp parallel for
  for (int j = 0; j < ny; ++j)
    for (int i = 0; i < nx; ++i)
      next(i, j) = gas(i, j) - (east_(i, j) - east_(i - 1, j)) - (north_(i, j) - north_(i, j - 1));
}
