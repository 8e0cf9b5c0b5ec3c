// Prints the largest relative error of a kernel that may use vector versions, and of one that may not.
#include <math.h>
#include <stdio.h>

enum { n = 1000 };

#pragma stencil kernel vector_math
void loose(const double* a, const float* b, double* out) {
  for (int i = 0; i < n; ++i) out[i] = exp(a[i]) + pow(a[i], 0.3) + logf(b[i]);
}

#pragma stencil kernel
void exact(const double* a, const float* b, double* out) {
  for (int i = 0; i < n; ++i) out[i] = exp(a[i]) + pow(a[i], 0.3) + logf(b[i]);
}

int main(void) {
  static double a[n], out[n];
  static float b[n];
  for (int i = 0; i < n; ++i) b[i] = a[i] = 1 + i / 333.0;
  for (int kernel = 0; kernel < 2; ++kernel) {
    (kernel ? exact : loose)(a, b, out);
    double worst = 0;
    for (volatile int i = 0; i < n; ++i)
      worst = fmax(worst, fabs(out[i] / (exp(a[i]) + pow(a[i], 0.3) + logf(b[i])) - 1));
    printf("%g\n", worst);
  }
}
