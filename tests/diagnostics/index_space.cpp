#include <stencil/stencil.h>

#pragma stencil kernel
void unnamed(int n, double* a) {
  for (auto point : stencil::map({0, n})) a[point[0]] = 0;  // error: without a name for each index
}

#pragma stencil kernel
void strided(int n, int step, double* a) {
  for (auto [i] : stencil::map({0, n, step})) a[i] = 0;  // error: a step that is not a constant
}
