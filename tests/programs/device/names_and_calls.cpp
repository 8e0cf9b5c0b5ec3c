// What a kernel cannot take over as it is written: constants with template arguments, a name that
// <errno.h> has a macro for, and calls that a device lacks.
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

int main() {
  const int n = 200000;
  double* out = field(n, 2);
  speed(n, 2.0, field(n, 1), out);
  SHOW(out, n);
}
