#include <array>

static std::array<double, 2> pair_of(double x) { return {x, 2 * x}; }

#pragma stencil kernel
void array_from_call(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    const std::array<double, 2> pair{pair_of(a[i])};  // error: this initialiser
    a[i] = pair[0] + pair[1];
  }
}
