// A maximum over several values at each point is one reduction.
// expect: parallel
#include <algorithm>
#include <cmath>

#include "case.h"

#pragma stencil kernel
double fastest(int n, const double* u, const double* v) {
  double rate = 0;
  for (int i = 0; i < n; ++i) rate = std::max({rate, std::abs(u[i]), 0.5 * v[i]});
  return rate;
}

int main() {
  FOR_EACH_SHAPE printf("%a\n", fastest(n, field(n, 1), field(n, 2)));
}
