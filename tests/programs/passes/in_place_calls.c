// One array for an input and an output that are used at the same point. No rewrite may give that up
// to save a little work, so none of these calls needs the fallback.
#include "case.h"

#pragma stencil kernel
void repeated_value(int n, const double* a, double* b, double* c) {
  for (int i = 0; i < n; ++i) {
    const double before = a[i] * 2;
    b[i] = before;
    const double after = a[i] * 2;
    c[i] = after + 1;
  }
}

#pragma stencil kernel scratch(square)
void two_readers(int n, const double* a, double* square, double* b, double* c) {
  for (int i = 0; i < n; ++i) square[i] = a[i] * a[i];
  for (int i = 0; i < n; ++i) {
    b[i] = square[i] + 1;
    c[i] = square[i] - 1;
  }
}

#pragma stencil kernel
void store_between(int n, const double* a, double* b, double* c) {
  for (int i = 0; i < n; ++i) b[i] = a[i] + 1;
  c[0] = 2;
  for (int i = 0; i < n; ++i) c[i] += b[i];
}

#pragma stencil kernel
void pairs(int n, const double* a, double* b) {
  for (int i = 0; i < n; ++i) b[i / 2 * 2 + i % 2] = a[i / 2 * 2 + i % 2] + 1;
}

#pragma stencil kernel
void forward_sweep(int nk, int ni, const double* rhs, double* x) {
  for (int k = 1; k < nk; ++k)
    for (int i = 0; i < ni; ++i) x[k * ni + i] = rhs[k * ni + i] - 0.5 * x[(k - 1) * ni + i];
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *a = field(n, 1), *b = field(n, 2);
    repeated_value(n, a, a, b);
    two_readers(n, a, field(n, 3), a, b);
    store_between(n, a, b, a);
    pairs(n, a, a);
    forward_sweep(nk * nj, ni, b, b);
    SHOW(a, n);
    SHOW(b, n);
  }
}
