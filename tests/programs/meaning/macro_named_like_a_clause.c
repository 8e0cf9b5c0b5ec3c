// Macros named num_threads and simd do not reach the pragmas that are written.
// expect: parallel
#include "case.h"

#define num_threads 4

#pragma stencil kernel
void halve(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] /= 2;
}

int main(void) {
  const int n = 50000 * num_threads;
  double* a = field(n, 1);
  halve(n, a);
  SHOW(a, n);
}
