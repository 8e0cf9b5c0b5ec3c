// A 3-D nest and 2-D nests at fixed levels share the axes of one flat array with run-time strides.
// expect: parallel
#include "case.h"

#pragma stencil kernel
void lift(double* __restrict out, const double* __restrict a, int ni, int nj, int bottom, int top, int row, int plane) {
  for (int k = bottom + 1; k < top - 1; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) {
        const int c = i + j * row + k * plane;
        out[c] += a[c + plane] - a[c - plane];
      }
  int k = bottom;
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      const int c = i + j * row + k * plane;
      out[c] += a[c + plane];
    }
  k = top - 1;
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      const int c = i + j * row + k * plane;
      out[c] -= a[c - plane];
    }
}

int main() {
  FOR_EACH_SHAPE {
    if (nk < 2) continue;
    double *a = field(n, 1), *out = field(n, 2);
    lift(out, a, ni, nj, 0, nk, ni, ni * nj);
    SHOW(out, n);
  }
}
