// std::transform, std::for_each and a loop over std::views::iota must be nests like any other.
// expect: parallel host
#include <algorithm>
#include <ranges>
#include <vector>

#include "case.h"

struct Scale {
  double factor;
  double operator()(double x) const { return factor * x; }
};

#pragma stencil kernel
void mix(const std::vector<double>& a, std::vector<double>& b, double* c, float* d, int n) {
  std::transform(a.begin(), a.end(), b.begin(), b.begin(), [](double x, double y) { return x - 2 * y; });
  std::transform(c, c + n, d, Scale{0.3});
  std::for_each(b.begin(), b.end(), [&](double& y) { y *= y; });
  std::for_each(c + n / 2, c + n, [](auto& x) { x += 1; });
  for (int i : std::views::iota(0, n)) c[i] += b[i];
}

// Each value is made from the one before it, so this must stay in order.
#pragma stencil kernel
void carry(std::vector<double>& a) {
  std::transform(a.begin(), a.end() - 1, a.begin() + 1, [](double x) { return 0.5 * x + 0.25; });
}

int main() {
  FOR_EACH_SHAPE {
    double* c = field(n, 1);
    std::vector<double> a(c, c + n), b(a.rbegin(), a.rend());
    std::vector<float> d(n);
    mix(a, b, c, d.data(), n);
    if (n > 0) carry(a);
    SHOW(a.data(), n);
    SHOW(b.data(), n);
    SHOW(c, n);
    SHOW(d.data(), n);
  }
}
