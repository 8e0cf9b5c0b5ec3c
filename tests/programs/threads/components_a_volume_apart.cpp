// Components that lie one volume apart are independent, however the volume is computed.
// expect: parallel
#include "case.h"

#pragma stencil kernel
void push(int i0, int i1, int j0, int j1, int k0, int k1, const double* force, double* u) {
  const size_t volume = size_t(i1 - i0 + 1) * (j1 - j0 + 1) * (k1 - k0 + 1);
  for (size_t c = 0; c < volume; c++) {
    u[c] += force[c];
    u[c + volume] += force[c + volume];
    u[c + 2 * volume] += force[c + 2 * volume];
  }
}

int main() {
  FOR_EACH_SHAPE {
    double* u = field(3 * n, 2);
    push(1, ni, 1, nj, 1, nk, field(3 * n, 1), u);
    SHOW(u, 3 * n);
  }
}
