// An accessor asserts run-time bounds. They are tested once, and only at points that the source touches.
// expect: parallel
#include <cassert>
#include <vector>

#include "case.h"

class Field {
 public:
  Field(int lo, int hi) : cells_(hi + 1, 1.5), lo_(lo), hi_(hi) {}
  int lo() const { return lo_; }
  int hi() const { return hi_; }
  double& operator()(int i) {
    assert(lo_ <= i && i <= hi_);
    return cells_[i];
  }

 private:
  std::vector<double> cells_;
  int lo_, hi_;
};

#pragma stencil kernel
void smooth(Field& f, Field& g) {
  for (int i = f.lo() + 1; i < f.hi(); ++i) g(i) = f(i - 1) + f(i + 1);
}

int main() {
  Field f(1, 200000), g(1, 200000);
  smooth(f, g);
  printf("%g\n", g(2));
}
