// Periodic ghost cells whose row length the loops' bounds say nothing of, and a maximum.
// expect: parallel
// explain-not: may run into each other
// explain: reduces speed in chunks
#include <math.h>

#include "case.h"

#define AT(j, i) ((j) * pitch + (i))

#pragma stencil kernel scratch(flux)
double advance(int nj, int ni, int pitch, double* h, const double* u, double* flux) {
  double speed = 0;
  for (int j = 0; j < nj; j++) {
    h[AT(j, 0)] = h[AT(j, ni)];
    h[AT(j, ni + 1)] = h[AT(j, 1)];
  }
  for (int j = 0; j < nj; j++)
    for (int i = 0; i <= ni; i++) flux[AT(j, i)] = u[AT(j, i)] * (u[AT(j, i)] > 1 ? h[AT(j, i)] : h[AT(j, i + 1)]);
  for (int j = 0; j < nj; j++)
    for (int i = 1; i <= ni; i++) {
      h[AT(j, i)] -= 0.1 * (flux[AT(j, i)] - flux[AT(j, i - 1)]);
      speed = fmax(speed, u[AT(j, i)] + sqrt(h[AT(j, i)]));
    }
  return speed;
}

int main(void) {
  FOR_EACH_SHAPE for (int pitch = ni + 2; pitch < ni + 8; pitch += 5) {
    const int size = nk * nj * pitch;
    double* h = field(size, 1);
    printf("%a\n", advance(nk * nj, ni, pitch, h, field(size, 2), field(size, 3)));
    SHOW(h, size);
  }
}
