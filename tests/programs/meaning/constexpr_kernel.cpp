// A constexpr kernel can still be used in a constant.
#include "case.h"

#pragma stencil kernel
constexpr void twice(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] *= 2;
}

constexpr double four() {
  double a[2] = {1, 2};
  twice(2, a);
  return a[1];
}

int main() {
  constexpr double value = four();
  printf("%g\n", value);
}
