// What cannot be named at the nest still crosses: an old capture, private members, a hidden name.
// expect: parallel
#include <cassert>

#include "case.h"

class Filter {
 public:
  double apply(double x) const { return gain_ * x; }

 private:
  double gain_ = 2;
};

class Interior {
 public:
  double& operator()(int i) {
    assert(i >= 0 && i < 8);
    return data_[i + 1];
  }

 private:
  double data_[10] = {};
};

#pragma stencil kernel
void filtered(int n, double* a, const Filter& filter, Interior& h) {
  double scale = 2;
  auto scaled = [=](int i) { return scale * a[i]; };
  scale = 3;
  for (int i = 0; i < n; ++i) {
#define LEVEL 1
    a[i] = filter.apply(scaled(i)) + scale + LEVEL;
  }
  for (int i = 0; i < 8; ++i) h(i) = i + LEVEL;
}

struct Grid {
  int nx;
  double* u;
};
#define nx (grid->nx)

#pragma stencil kernel
void member_under_macro(Grid* grid) {
  for (int i = 0; i < nx; ++i) grid->u[i] += 1;
}

int main() {
  FOR_EACH_SHAPE {
    Grid grid{int(n), field(n, 1)};
    Interior h;
    filtered(n, grid.u, Filter(), h);
    member_under_macro(&grid);
    SHOW(grid.u, n);
    SHOW(&h(0), 8);
  }
}
