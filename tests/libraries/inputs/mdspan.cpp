// A std::mdspan of either layout must be a field.
#include <mdspan>

#include "case.h"

using Shape = std::dextents<int, 3>;

#pragma stencil kernel
void difference(std::mdspan<const double, Shape> in, const std::mdspan<double, Shape, std::layout_left>& out) {
  for (int k = 0; k < in.extent(0); ++k)
    for (int j = 0; j < in.extent(1); ++j)
      for (int i = 1; i < in.extent(2); ++i) out[k, j, i] = in[k, j, i] - in[k, j, i - 1];
}

int main() {
  FOR_EACH_SHAPE {
    double* out = field(n, 2);
    difference(std::mdspan<const double, Shape>(field(n, 1), nk, nj, ni),
               std::mdspan<double, Shape, std::layout_left>(out, nk, nj, ni));
    SHOW(out, n);
  }
}
