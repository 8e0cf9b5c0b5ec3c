// Small structs inside a nest, and kernels that call kernels with clauses of their own.
#include <cmath>

#include "case.h"

struct Vec {
  double x, y = 2;
  Vec() : x(0) {}
  Vec(double x, double y) : x(x), y(y) {}
  Vec operator+(const Vec& other) const { return {x + other.x, y + other.y}; }
  Vec& operator*=(double factor) {
    x *= factor;
    y *= factor;
    return *this;
  }
};
struct Range {
  double low, high;
};

#pragma stencil kernel
void structs(int n, double* a, Range& seen) {
  for (int i = 1; i < n; ++i) {
    Vec v;
    v = v + Vec(a[i], a[i - 1]);
    const Vec& before = Vec(v);
    v *= v.x;
    v = Vec(v.y, v.x);
    Range range;
    range.low = std::fmin(v.x, before.y);
    range.high = v.y;
    seen = range;
    a[i] = std::sin(range.low - range.high);
  }
}

#pragma stencil kernel scratch(work) reduction(+ : total)
static double smooth(int n, double* a, double* work) {
  double total = 0;
  for (int i = 0; i < n; ++i) work[i] = std::floor(100 * a[i]);
  for (int i = 1; i < n; ++i) total += work[i] - work[i - 1];
  return total;
}

#pragma stencil kernel
double drive(int n, double* a, double* work, double* reused) {
  double sum = 0;
  for (int t = 0; t < 3; ++t) {
    sum += smooth(n, a, work);
    sum += smooth(n, a, reused);
    for (int i = 0; i < n; ++i) reused[i] = a[i] *= 1.25;
  }
  return sum;
}

int main() {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *reused = field(n, 3);
    Range seen{0, 0};
    structs(n, a, seen);
    printf("%a %a\n", seen.low, seen.high);
    printf("%a\n", drive(n, a, field(n, 2), reused));
    SHOW(a, n);
    SHOW(reused, n);
  }
}
