// A member is taken from the base through which the source reaches it.
// expect: parallel
#include "case.h"

struct X { double step = 2; double dx() const { return step; } };
struct Y { double step = 3; double dy() const { return step; } };
struct Grid : X, Y {};

#pragma stencil kernel
void area(int n, const Grid& grid, double* out) {
  for (int i = 0; i < n; ++i) out[i] *= grid.dx() * grid.dy();
}

int main() {
  const int n = 200000;
  double* out = field(n, 1);
  area(n, Grid(), out);
  SHOW(out, n);
}
