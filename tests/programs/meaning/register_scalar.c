// A kernel may store to a `register` variable.
#include <stdio.h>

#pragma stencil kernel
double sum(int n, const double* a) {
  register double s = 0;
  for (int i = 0; i < n; ++i) s += a[i];
  return s;
}

int main(void) { printf("%g\n", sum(2, (double[]){1, 2})); }
