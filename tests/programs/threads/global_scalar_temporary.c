// A file-static scalar that each iteration sets before it reads it is private, and keeps its last value.
// expect: parallel
// cuda: sequential
#include "case.h"

static double inverse;

#pragma stencil kernel
void scale(int nj, int ni, const double* mass, double* out) {
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) {
      inverse = 1 / mass[j * ni + i];
      out[j * ni + i] = inverse * inverse + inverse;
    }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *mass = field(n, 1), *out = field(n, 2);
    scale(nk * nj, ni, mass, out);
    SHOW(out, n);
    printf("%a\n", inverse);
  }
}
