// A test on an outer counter leaves the vector loop, and a loop that only calls kernels may stay.
// expect: parallel
// explain: k > 0 is tested before the i loop
#include "case.h"

#pragma stencil kernel
void project(int nk, int ni, const double* p, double* u, double* w) {
  for (int k = 0; k < nk; ++k)
    for (int i = 1; i < ni; ++i) {
      u[k * ni + i] -= p[k * ni + i] - p[k * ni + i - 1];
      if (k > 0) w[k * ni + i] -= p[k * ni + i] - p[(k - 1) * ni + i];
    }
}

#pragma stencil kernel
void repeat(int nk, int ni, const double* p, double* u, double* w) {
  for (int round = 0; round < 2; ++round) project(nk, ni, p, u, w), fflush(stdout);
}

int main() {
  FOR_EACH_SHAPE {
    double *u = field(n, 1), *w = field(n, 2);
    repeat(nk * nj, ni, field(n, 3), u, w);
    SHOW(u, n);
    SHOW(w, n);
  }
}
