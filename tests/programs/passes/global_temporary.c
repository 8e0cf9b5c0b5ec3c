// A global that each iteration sets before it reads it is private, unless a pointer reaches it.
// expect: fallback
// build-flags: -DSTENCIL_MIN_WORK=0
// explain: the j loop is shared among threads
#include "case.h"

double inverse;

#pragma stencil kernel
void scale(int nj, int ni, const double* mass, const double* weight, double* out) {
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) {
      inverse = 1 / mass[j * ni + i];
      out[j * ni + i] = inverse * inverse + *weight;
    }
}

#pragma stencil kernel
void gather(int n, const int* from, const double* mass, const double* table, double* restrict out) {
  for (int c = 0; c < n; c++) {
    inverse = 1 / mass[c];
    out[c] = inverse + table[from[c]];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *mass = field(n, 1), *out = field(n, 2), weight = 2;
    scale(nk * nj, ni, mass, &weight, out);
    SHOW(out, n);
    printf("%a\n", inverse);
    scale(nk * nj, ni, mass, &inverse, out);
    SHOW(out, n);
    gather(n, (const int*)calloc(n + 1, sizeof(int)), mass, &inverse, out);
    SHOW(out, n);
    printf("%a\n", inverse);
  }
}
