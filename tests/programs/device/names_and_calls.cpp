// What a kernel cannot take over as it is written: constants with template arguments, a name that
// <errno.h> has a macro for, and calls that a device lacks, such as those for real numbers when they are given integers.
// expect: parallel
#include <algorithm>
#include <cmath>
#include <numbers>

#include "case.h"

#undef ETIME

#pragma stencil kernel
template <class Real>
void speed(int n, Real ETIME, const Real* u, Real* out) {
  for (int i = 2; i < n; ++i)
    out[i] = std::clamp(std::hypot(u[i], u[i - 1], u[i - 2]), Real(1), ETIME) *
                 std::numbers::pi_v<Real> + std::isnormal(u[i]);
}

#pragma stencil kernel
template <class Number>
void classify(int n, const Number* a, double* out) {
  for (int i = 0; i < n; ++i)
    out[i] += std::isnan(a[i]) + 2 * std::isfinite(a[i]) + 4 * std::signbit(a[i]) +
              8 * std::isinf(a[i]) + 16 * std::isnormal(a[i]) + std::lround(a[i]) +
              std::ilogb(a[i] | 1) + std::pow(a[i], 2);
}

int main() {
  const int n = 200000;
  double* out = field(n, 2);
  speed(n, 2.0, field(n, 1), out);
  const int whole[] = {-3, 0, 70};
  classify(3, whole, out);
  SHOW(out, n);
}
