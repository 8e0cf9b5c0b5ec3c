// A nest that stops the program at an impossible value gets threads, as one with an assert does.
// expect: parallel
// expect: host
#include "case.h"

#pragma stencil kernel
void density(int n, const double* mass, const double* volume, double* out) {
  for (int i = 0; i < n; ++i) {
    out[i] = mass[i] / volume[i];
    if (volume[i] <= 0.0) exit(3);
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double* out = field(n, 3);
    density(n, field(n, 1), field(n, 2), out);
    SHOW(out, n);
  }
}
