// A label, a bounds object and views that are captured by value must not hide the nest.
// expect: parallel host
#include <memory>

#include "case.h"

class View {
 public:
  View(double* data, int n0, int n1, int n2) : owner_(data, free), data_(data), dims_{n0, n1, n2} {}
  double& operator()(int k, int j, int i) const { return data_[(k * dims_[1] + j) * dims_[2] + i]; }
  int extent(int axis) const { return dims_[axis]; }
  double* data() const { return data_; }

 private:
  std::shared_ptr<double> owner_;
  double* data_;
  int dims_[3];
};
struct Bounds { int n0, n1, n2; };
template <class F>
void parallel_for(const char*, Bounds b, const F& f) {
  for (int k = 0; k < b.n0; ++k)
    for (int j = 0; j < b.n1; ++j)
      for (int i = 0; i < b.n2; ++i) f(k, j, i);
}

#pragma stencil kernel
void difference(View in, View out) {
  parallel_for("difference", Bounds{in.extent(0), in.extent(1), in.extent(2) - 1},
               [=](int k, int j, int i) { out(k, j, i) = in(k, j, i + 1) - in(k, j, i); });
}

int main() {
  FOR_EACH_SHAPE {
    View out(field(n, 2), nk, nj, ni);
    difference(View(field(n, 1), nk, nj, ni), out);
    SHOW(out.data(), n);
  }
}
