// A maximum that is taken with std::max of a braced list is a reduction.
// expect: parallel
#include <algorithm>
#include <cmath>

#include "case.h"

#pragma stencil kernel
double courant(int nj, int ni, const double* u, const double* v) {
  double rate = 0;
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) rate = std::max({rate, std::abs(u[j * ni + i]), std::abs(v[j * ni + i])});
  return rate;
}

int main() {
  FOR_EACH_SHAPE {
    printf("%a\n", courant(nk * nj, ni, field(n, 1), field(n, 2)));
  }
}
