// Rows taken a cache line at a time, at every alignment and length.
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=1 -DSTENCIL_CACHE_BYTES=64
// explain: streaming stores on large domains
// explain: neighbours shifted in registers
// explain: prefetching
// output: stencil_shift_in(a_im7
#include <vector>

#include "case.h"

#pragma stencil kernel
template <class Real>
void scale(int n, const Real* a, Real* out) {
  for (int i = 0; i < n; ++i) out[i] = a[i] * a[i] + 1;
}

#pragma stencil kernel
template <class Real>
void behind(int nj, int ni, const Real* a, Real* out) {
  for (int j = 1; j < nj; ++j)
    for (int i = 7; i < ni; ++i) {
      const int c = j * ni + i;
      out[c] = a[c - 7] - a[c - 4] * a[c - 1] + a[c] * a[c - ni - 2] - a[c - ni] / a[c - 3];
    }
}

// No iteration may run twice here, and `weight` may be `sum`.
#pragma stencil kernel
void add_up(int nj, int ni, const std::vector<double>& a, const double* weight, double* sum) {
  for (int j = 0; j < nj; ++j)
    for (int i = 1; i < ni; ++i) sum[j * ni + i] += weight[j * ni + i] * (a[j * ni + i] - a[j * ni + i - 1]);
}

template <class Real>
void check(int ni, int shift) {
  const int nj = 4, n = nj * ni;
  const double* values = field(n, 1);
  std::vector<Real> a(values, values + n), out(n + shift, 2);
  behind(nj, ni, a.data(), out.data() + shift);
  SHOW(out.data(), out.size());
  scale(n, a.data(), out.data() + shift);
  scale(n, out.data() + shift, out.data() + shift);
  SHOW(out.data(), out.size());
}

int main() {
  for (int ni = 0; ni < 70; ++ni) {
    for (int shift = 0; shift < 16; shift += 1 + ni % 3) {
      check<double>(ni, shift);
      check<float>(ni, shift);
      double* sum = field(3 * ni + shift, 2) + shift;
      const double* a = field(3 * ni, 3);
      add_up(3, ni, {a, a + 3 * ni}, sum, sum);
      SHOW(sum, 3 * ni);
    }
  }
}
