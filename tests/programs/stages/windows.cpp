// Sweeps whose k caches must be filled and flushed, or must not be there at all.
// expect: parallel
// gridtools: explain upper is k_cached, with flush
// gridtools: explain rhs is k_cached, with fill [
// gridtools: explain column is k_cached, with fill, with flush
// gridtools: explain wind is k_cached, with fill
// gridtools: output GT_DECLARE_TMP(double, upper
#include <vector>

#include "case.h"

#pragma stencil kernel
template <class Real>
static void solve(int nk, int nj, int ni, const Real* off, Real* x) {
  if (nk < 2) return;
  const auto at = [=](int k, int j, int i) { return (k * nj + j) * ni + i; };
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      std::vector<Real> upper(nk), rhs(nk);
      upper[0] = off[at(0, j, i)] / 4;
      rhs[0] = x[at(0, j, i)] / 4;
      for (int k = 1; k < nk; ++k) {
        const Real pivot = 1 / (4 - off[at(k, j, i)] * upper[k - 1]);
        upper[k] = off[at(k, j, i)] * pivot;
        rhs[k] = (x[at(k, j, i)] - off[at(k, j, i)] * rhs[k - 1]) * pivot;
      }
      for (int k = nk - 1; k >= 0; --k) {
        if (k < nk - 1) rhs[k] -= upper[k] * rhs[k + 1];
        x[at(k, j, i)] = rhs[k];
      }
    }
}

#pragma stencil kernel
static void integrate(int nk, int nj, int ni, const double* wind, double* __restrict column,
                      double* __restrict some) {
  const auto at = [=](int k, int j, int i) { return (k * nj + j) * ni + i; };
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i)
      for (int k = nk - 1; k >= 0; --k) {
        const double above = k < nk - 1 ? column[at(k + 1, j, i)] + wind[at(k + 1, j, i)] : 0;
        const double below = k > 0 ? wind[at(k - 1, j, i)] : 0;
        column[at(k, j, i)] += above * wind[at(k, j, i)] - below;
        // Not stored at every level, so it may not be flushed.
        if (k < nk - 1 && wind[at(k, j, i)] > 1) some[at(k, j, i)] = some[at(k + 1, j, i)] / 2;
      }
}

// The second sweep skips a level that it reads, and `w` has no known extent.
#pragma stencil kernel
static void resweep(int nk, int nj, int ni, const double* w, const int* from, double* __restrict out,
                    double* __restrict picked) {
  if (nk < 2) return;
  const auto at = [=](int k, int j, int i) { return (k * nj + j) * ni + i; };
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      std::vector<double> t(nk);
      for (int k = nk - 1; k >= 0; --k)
        t[k] = (k == nk - 1 ? 0 : t[k + 1] + w[at(k + 1, j, i)]) + w[at(k, j, i)];
      for (int k = 1; k < nk; ++k) {
        t[k] = 0.5 * t[k - 1] + w[at(k, j, i)];
        out[at(k, j, i)] = t[k];
      }
    }
  for (int c = 0; c < nj * ni; ++c) picked[c] = w[from[c]];
}

// A total that one sweep hands to the next.
#pragma stencil kernel
static void normalise(long nk, long nj, long ni, double* a, double* total) {
  for (long j = 0; j < nj; ++j)
    for (long i = 0; i < ni; ++i) {
      double sum = 1;
      for (long k = 0; k < nk; ++k) sum += a[(k * nj + j) * ni + i];
      total[j * ni + i] = sum;
      for (long k = 0; k < nk; ++k) a[(k * nj + j) * ni + i] /= sum;
    }
}

int main() {
  const int shapes[][3] = {{0, 2, 2}, {1, 1, 1}, {2, 3, 4}, {3, 5, 5}, {4, 1, 2}, {9, 10, 70}};
  for (const auto& [nk, nj, ni] : shapes) {
    const int n = nk * nj * ni;
    double *a = field(n, 1), *b = field(n, 2), *c = field(n, 3), *total = field(nj * ni, 4);
    solve(nk, nj, ni, a, b);
    SHOW(b, n);
    integrate(nk, nj, ni, a, b, c);
    SHOW(b, n);
    SHOW(c, n);
    resweep(nk, nj, ni, a, std::vector<int>(nj * ni, 1).data(), b, total);
    SHOW(b, n);
    SHOW(total, nj * ni);
    normalise(nk, nj, ni, a, total);
    SHOW(a, n);
    SHOW(total, nj * ni);
  }
}
