// Sums over all pairs stay in registers, and a particle's own position is loaded once, though the
// loop calls the maths library.
// expect: parallel
// explain: force_x is kept in a register along j
// explain: the j loop loads at_x, at_y only once
#include <math.h>

#include "case.h"

typedef struct {
  double x, y;
} Point;

#pragma stencil kernel
void attract(int n, const Point* at, const Point* other, Point* force) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      const double dx = at[i].x - other[j].x, dy = at[i].y - other[j].y;
      const double weight = exp(-dx * dx - dy * dy);
      force[i].x += weight * dx;
      force[i].y += weight * dy;
    }
}

int main(void) {
  for (int n = 0; n < 700; n = 3 * n + 1) {
    double *at = field(2 * n, 1), *other = field(2 * n, 2), *force = field(2 * n, 3);
    attract(n, (Point*)at, (Point*)other, (Point*)force);
    SHOW(force, 2 * n);
    free(at), free(other), free(force);
  }
}
