// Line directives cannot stand in a macro's argument, so each part of a row has its own body.
// flags: --line-directives
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=1 -DSTENCIL_CACHE_BYTES=64
// output: STENCIL_ROW_REST
// output-not: STENCIL_BY_LINES
#include "case.h"

#pragma stencil kernel
void difference(int n, const double* a, double* out) {
  for (int i = 1; i < n; ++i) out[i] = a[i] - a[i - 1];
}

#pragma stencil kernel
void accumulate(int n, const double* a, double* out) {
  for (int i = 1; i < n; ++i) out[i] += a[i] * a[i - 1];
}

int main(void) {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *out = field(n, 2);
    difference(n, a, out);
    accumulate(n, a, out);
    SHOW(out, n);
  }
}
