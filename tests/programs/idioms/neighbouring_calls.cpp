// Neighbouring calls to an annotated loop must fuse, also through a wrapper, and the caller's own
// loops must stay as they are.
// expect: parallel host
// output: fused
#include "case.h"

#pragma stencil kernel
template <class Body>
void for_each_cell(int nj, int ni, const Body& body) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) body(j, i);
}

struct Grid {
  int nj, ni;
  template <class Body>
  void everywhere(Body body) const { for_each_cell(nj, ni, body); }
};

struct Model {
  Grid grid;
  double *q, *dq, *out;
  void step(double dt) {
    const int ni = grid.ni;
    const auto tendency = [=, this](int j, int i) { dq[j * ni + i] = q[j * ni + i] * q[j * ni + i]; };
    for (int n = 0; n < 2; ++n) printf("stage %d\n", n);
    for_each_cell(grid.nj, ni, tendency);
    for_each_cell(grid.nj, ni, [=, *this](auto j, auto i) { out[j * ni + i] = q[j * ni + i] + dt * dq[j * ni + i]; });
    puts("halo");
    grid.everywhere([&](int j, int i) { q[j * grid.ni + i] -= out[j * grid.ni + i]; });
  }
};

int main() {
  FOR_EACH_SHAPE {
    Model model{{nk * nj, ni}, field(n, 1), field(n, 2), field(n, 3)};
    model.step(0.1);
    SHOW(model.q, n);
    SHOW(model.out, n);
  }
}
