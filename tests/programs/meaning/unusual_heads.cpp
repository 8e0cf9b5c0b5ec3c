// An operator may be a kernel, and a loop may follow its brace at once.
#include <cstdio>

struct Vec {
  long a[64];
};

#pragma stencil kernel
long operator|(const Vec& x, const Vec& y) {
  long s = 0;
  for (int i = 0; i < 64; ++i) s += x.a[i] * y.a[i];
  return s;
}

#pragma stencil kernel
void twice(int n, double* a) {for (int i = 0; i < n; ++i) a[i] *= 2;}

int main() {
  const Vec x{{1, 2, 3}};
  double a[] = {1, 2};
  twice(2, a);
  std::printf("%ld %g\n", x | x, a[1]);
}
