// A + B * B, element by element, through a temporary.
#include <vector>

#pragma stencil kernel
void add_square(int n, const double* a, const double* b, double* out) {
  std::vector<double> square(n);
  for (int i = 0; i < n; ++i) square[i] = b[i] * b[i];
  for (int i = 0; i < n; ++i) out[i] = a[i] + square[i];
}
