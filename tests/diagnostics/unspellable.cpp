// What the tuned code could not write, or would have to guess.
#include <array>
#include <cassert>

struct Grid {
  int nx;
  double* u;
};
#define nx (grid->nx)

#pragma stencil kernel
void member_under_macro(Grid* grid) {
  for (int i = 0; i < nx; ++i) grid->u[i] += 1;  // error: 'nx' is hidden
}

static std::array<double, 2> pair_of(double x) { return {x, 2 * x}; }

#pragma stencil kernel
void array_from_call(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    const std::array<double, 2> pair{pair_of(a[i])};  // error: this initialiser
    a[i] = pair[0] + pair[1];
  }
}

class Interior {
 public:
  double& operator()(int i) {
    assert(i >= 0 && i < 8);
    return data_[i + 1];
  }

 private:
  double data_[10];
};

#pragma stencil kernel
void origin_in_halo(Interior& h) {
  for (int i = 0; i < 8; ++i) h(i) = i;  // error: 'data_' is not accessible
}
