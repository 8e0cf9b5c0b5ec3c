// Places where a region's edges are awkward, and values that must survive it.
#include <cmath>
#include <utility>
#include <vector>

#include "case.h"

#define KERNEL _Pragma("stencil kernel")
#define ROWS for (j = 0; j < nj; ++j)
#define SHOW_TEXT(x) printf("%s\n", #x)

namespace {
struct Base {
  double scale = 2;
};
struct Solver : Base {
  static constexpr int halo = 1;
  double* work;
  int ni;
  double mean(const double* a, int i) const { return scale * (a[i - halo] + a[i + halo]); }
#pragma stencil kernel scratch(work)
  void step(double* a, Solver& other, int ni) {
    for (int i = halo; i < this->ni - halo; ++i) work[i] = mean(a, i);
    for (int i = halo; i < ni - halo; ++i) other.work[i] = a[i] = work[i];
  }
};
}  // namespace

KERNEL
static double unbraced(int steps, int nj, int ni, double* a) {
	int j, i = -1;
	double carried = 1, last = 0;
	auto report = [&] { printf("%a\n", last); };
	for (int t = 0; t < steps; ++t, printf("%d\n", i))
		ROWS
			for (i = 0; i < ni; ++i) a[j * ni + i] += carried *= 0.999;  // Kept in order.
	if (nj > 2) for (j = 0; j < nj * ni; ++j) last = a[j]; else SHOW_TEXT(a   +b);
	report();
	return a == nullptr ? 0 : 1;
}

#pragma stencil kernel scratch(w)
static double twice(int n, const double* a, double* w) {
  std::vector<double> x(n, 1.5), y(n);
  /* A comment
     of two lines. */
#pragma stencil map
  for (int i = 0; i < n; ++i) w[i] = a[i] * x[i];
  for (int t = 0; t < 3; ++t) {
    for (int i = 1; i < n; ++i) y[i] = x[i - 1] + w[i];
    std::swap(x, y);
  }
  printf("between\n");
  double sum = 0;
#pragma omp barrier
  for (int i = 0; i < n; ++i) sum += w[i] + x[i];
  const int half = static_cast<int>(sum) % (n + 1) / 2;
  for (int i = 0; i < half; ++i) sum -= w[i];
  return sum;
}

int main() {
  FOR_EACH_SHAPE {
    double* a = field(n, 1);
    Solver one{{}, field(n, 2), n}, two{{}, field(n, 3), n};
    one.step(a, two, n);
    SHOW(two.work, n);
    printf("%a\n", unbraced(2, nk * nj, ni, a));
    printf("%a\n", twice(n, a, field(n, 4)));
    SHOW(a, n);
  }
}
