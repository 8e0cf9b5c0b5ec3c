// Stages that do nothing at some levels, and must still keep the others in order.
// gridtools: explain t is ij_cached
// gridtools: explain the intervals are undone
#include <cmath>

#include "case.h"

#define AT(k, j, i) (((k) * nj + (j)) * ni + (i))

// GridTools gives fx the barrier that fy needs too.
#pragma stencil kernel scratch(t, fx, fy)
static void diffuse(int nk, int nj, int ni, const double* __restrict a, double* __restrict t,
                    double* __restrict fx, double* __restrict fy, double* __restrict out) {
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i)
        t[AT(k, j, i)] = std::sqrt(3 + a[AT(k, j, i)]) / (1 + std::sqrt(2 + a[AT(k, j, i)]));
  for (int k = 1; k < nk; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 0; i < ni - 1; ++i)
        fx[AT(k, j, i)] = std::sqrt(t[AT(k, j, i + 1)]) / std::sqrt(t[AT(k, j, i)]);
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i)
        fy[AT(k, j, i)] = std::sqrt(t[AT(k, j + 1, i)]) / std::sqrt(t[AT(k, j, i)]);
  for (int k = 0; k < nk; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i)
        out[AT(k, j, i)] = fy[AT(k, j, i)] - fy[AT(k, j - 1, i)] +
                           (k > 0 ? fx[AT(k, j, i)] - fx[AT(k, j, i - 1)] : 0.0);
}

// The middle nest acts only on low columns. The last needs all that the first stores to q.
// t costs too much to recompute, and so ties the three into one computation.
#pragma stencil kernel scratch(t)
static void low(int nk, int nj, int ni, const double* __restrict a, double* __restrict t,
                double* __restrict q, double* __restrict p, double* __restrict out) {
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) {
        t[AT(k, j, i)] = std::sqrt(3 + a[AT(k, j, i)]) / (1 + std::sqrt(2 + a[AT(k, j, i)])) +
                         std::sqrt(5 + a[AT(k, j, i)]) / (1 + std::sqrt(4 + a[AT(k, j, i)]));
        q[AT(k, j, i)] = 2 * a[AT(k, j, i)];
      }
  for (int k = 0; k < nk; ++k)
    for (int j = 1; j < nj; ++j)
      for (int i = 0; i < ni; ++i)
        if (k < 2 && k > nk - 3) p[AT(k, j, i)] = t[AT(k, j, i)] + q[AT(nk - 1 - k, j, i)];
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj - 1; ++j)
      for (int i = 0; i < ni; ++i)
        out[AT(k, j, i)] = t[AT(k, j, i)] * t[AT(k, j, i)] + q[AT(nk - 1, j, i)];
}

int main() {
  const int nj = 5, ni = 70, heights[] = {1, 2, 3, 8};
  for (const int nk : heights) {
    const int n = nk * nj * ni;
    double *a = field(n, 1), *t = field(n, 2), *b = field(n, 3), *c = field(n, 4), *out = field(n, 5);
    diffuse(nk, nj, ni, a, t, b, c, out);
    SHOW(out, n);
    b = field(n, 3);
    c = field(n, 4);
    low(nk, nj, ni, a, t, b, c, out);
    SHOW(c, n);
    SHOW(out, n);
  }
}
