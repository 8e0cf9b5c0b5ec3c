// A temporary copy of an item is an object of its own: changing it leaves the array alone, and it
// keeps its value when the item changes.
#include "case.h"

struct Vec {
  double x;
  Vec& operator+=(const Vec& other) {
    x += other.x;
    return *this;
  }
  double after_clearing(Vec& other) const {
    other.x = 0;
    return x;
  }
};

#pragma stencil kernel
void sums(int n, Vec* a, Vec* b, double* out) {
  for (int i = 0; i < n; ++i) {
    out[i] = (Vec(a[i]) += b[i]).x;
    out[i] += Vec(b[i]).after_clearing(b[i]);
  }
}

int main() {
  static Vec a[50], b[50];
  static double out[50];
  for (int i = 0; i < 50; ++i) a[i].x = i, b[i].x = 1. / (i + 1);
  sums(50, a, b, out);
  SHOW(a, 50), SHOW(b, 50), SHOW(out, 50);
}
