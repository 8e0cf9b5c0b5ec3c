// Values that must stay apart from their originals, and types that must survive inlining.
// The pipeline `none` folds no comparison, so its output would warn.
// build-flags: -Wno-type-limits -Wno-tautological-compare -Wno-bool-compare
// output-not: k == k
// output-not: 300 >=
// output-not: 4294967295
#include <array>
#include <cmath>
#include <vector>

#include "case.h"

#define KERNEL _Pragma("stencil kernel")

struct Vec {
  double x, y;
  Vec& operator+=(const Vec& other) {
    x += other.x;
    y += other.y;
    return *this;
  }
};
static Vec operator+(const Vec& a, const Vec& b) { return Vec(a) += b; }
static Vec drift = {3, 4};

KERNEL
static void temporaries(int n, const double* a, double* out) {
  for (int i = 0; i < n; ++i) {
    Vec p{a[i], 1};
    p.y += a[i];
    const Vec q = p + p;
    const Vec r = (Vec{drift} += q);
    out[i] = r.x + p.x * p.y + drift.y;
  }
}

KERNEL
static void array_initialisers(int n, const double* a, double* out) {
  for (int i = 0; i < n; ++i) {
    const std::array<double, 2> none{};
    const std::array<std::array<double, 2>, 2> some{{{a[i]}}};
    out[i] = none[1] + some[0][0] + some[1][1];
  }
}

static auto watcher(const double& value) {
  return [&] { return value; };
}

KERNEL
static void watched(int n, const double* a, double* out) {
  double last = 0;
  const auto peek = watcher(last);
  for (int i = 0; i < n; ++i) {
    last = a[i];
    out[i] = last;
  }
  printf("%a\n", peek());
}

KERNEL
static void swapped_by_method(int n, const double* a, double* out) {
  std::vector<double> u(a, a + n), v(n);
  printf("%d\n", u.data() == a);
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < n; ++i) v[i] = u[i] + a[n - 1 - i];
    u.swap(v);
  }
  for (int i = 0; i < n; ++i) out[i] = u[i];
}

enum { four = 4 };
enum Side { west, east };
constexpr Side start = west;
static double scaled(double weight, double x) { return weight * x; }
static double times(int count, double x) { return count * x; }
static long shifted(long value, long count) { return value << count; }

KERNEL
static void conversions(int n, const double* a, double* out) {
  for (int i = 0; i < n; ++i) {
    int k = static_cast<int>(a[i] * 9);
    k = shifted(k, 31L + i % 2);
    out[i] = scaled(four, a[i]) + a[i] * int(east) + times(four, k) +
             (static_cast<unsigned>(start) - 1) / (i + 1);
  }
}

static bool same(int a, int b) { return a == b; }
static bool within(unsigned a, unsigned low, unsigned high) { return a >= low && a < high; }

KERNEL
static void foregone_comparisons(int n, const double* a, double* out) {
  for (int i = 0; i < n; ++i) {
    const int k = static_cast<int>(a[i] * 9);
    const auto level = static_cast<unsigned char>(a[i] * 170);
    out[i] = same(k, k) + 2 * within(k, 0, 9) + 4 * same(k > 7, 2) + 8 * within(level, 0, 256) +
             16 * same(255, level) + 32 * within(300, level, 400) + 64 * within(level, 1, 255);
  }
  for (unsigned u = n; u >= 1; --u) out[u - 1] += 1;
}

static double gravity = 9.81;
static double weight(double mass) { return mass * gravity; }
namespace moon {
namespace {
double gravity = 1.62;
}
KERNEL
static void imported_names(int n, const double* a, double* out) {
  for (int i = 0; i < n; ++i) out[i] = weight(a[i]) / gravity;
}
}  // namespace moon

int main() {
  for (const auto kernel :
       {temporaries, array_initialisers, watched, swapped_by_method, conversions,
        foregone_comparisons, moon::imported_names}) {
    for (const int n : {0, 1, 3001}) {
      double* a = field(n, 1);
      double* out = field(n, 2);
      kernel(n, a, out);
      SHOW(out, n);
      free(a);
      free(out);
    }
  }
}
