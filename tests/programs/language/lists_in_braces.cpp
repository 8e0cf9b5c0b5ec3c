// A loop over a list in braces sees the values that its items had at its start, and
// `std::array::fill` sets every element.
// expect: parallel
#include <array>
#include <initializer_list>
#include <utility>

#include "case.h"

#pragma stencil kernel
void neighbours(int nj, int ni, const double* a, const double* b, double* out) {
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i) {
      std::array<double, 3> sum;
      sum.fill(a[j * ni + i]);
      for (int side : {-1, 1}) {
        if (a[j * ni + i + side] > 1.3) continue;
        sum[side + 1] += a[(j + side) * ni + i];
      }
      for (const double* from : {a, b}) sum[1] -= from[j * ni + i + 1];
      for (const auto& [offset, weight] : {std::pair{-1, 0.5}, std::pair{1, 0.25}})
        sum[2] += weight * b[j * ni + i + offset];
      double t = sum[0];
      for (double x : {t, 2 * t, b[j * ni + i]}) t += (x *= 0.5);
      const double before = sum[2];
      sum.fill(sum[1] + t);
      out[j * ni + i] = sum[0] + sum[1] * sum[2] + before;
    }
}

int main() {
  FOR_EACH_SHAPE {
    double *a = field(nj * ni, 1), *b = field(nj * ni, 2), *out = field(nj * ni, 3);
    neighbours(nj, ni, a, b, out);
    SHOW(out, nj * ni);
    free(a), free(b), free(out);
  }
}
