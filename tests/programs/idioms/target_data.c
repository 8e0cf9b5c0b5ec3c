// With no device, directives that only move data must not end a region.
// expect: parallel host
// output: fused
#include "case.h"

#pragma stencil kernel
void step(int n, const double* a, double* b, double* c) {
#pragma omp target data map(to : a[0 : n]) map(tofrom : b[0 : n], c[0 : n])
  {
#pragma omp target
#pragma omp teams distribute parallel for simd
    for (int i = 0; i < n; ++i) b[i] = 2 * a[i];
#pragma omp target update from(b[0 : n])
#pragma omp target teams distribute
    for (int i = 0; i < n; ++i) c[i] += b[i];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *b = field(n, 2), *c = field(n, 3);
    step(n, field(n, 1), b, c);
    SHOW(b, n);
    SHOW(c, n);
  }
}
