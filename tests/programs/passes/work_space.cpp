// Temporaries become rows, slabs and registers, and no work space is a whole field.
// expect: parallel
// explain: line buffers hold smooth
// explain: partial becomes a private array with 1 of its 3 axes
// explain: the last level of x is kept in a register
// explain: planes stay in the cache
// explain: its formula is too long to stand in a condition
// output-not: STENCIL_SPACE(
#include <vector>

#include "case.h"

#define AT(k, j, i) (((k) * nj + (j)) * ni + (i))

// A box filter, whose buffer is read two columns to either side of the one that is stored.
#pragma stencil kernel
void wide_filter(int nj, int ni, const double* a, double* out) {
  auto smooth = [&](int j, int i) { return (a[j * ni + i - 1] + a[j * ni + i + 1]) / a[j * ni + i]; };
  for (int j = 2; j < nj - 1; ++j)
    for (int i = 3; i < ni - 3; ++i)
      out[j * ni + i] = smooth(j + 1, i) + smooth(j, i - 2) + smooth(j, i) + smooth(j, i + 2) +
                        smooth(j - 1, i - 1) + smooth(j - 1, i) + smooth(j - 2, i);
}

#pragma stencil kernel
void down_and_up(int nk, int nj, int ni, const double* a, double* out) {
  std::vector<double> partial(nk * nj * ni);
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i)
        partial[AT(k, j, i)] = a[AT(k, j, i)] + (k > 0 ? partial[AT(k - 1, j, i)] : 0.0);
  for (int k = nk - 2; k >= 0; --k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) out[AT(k, j, i)] = partial[AT(k, j, i)] - 0.5 * out[AT(k + 1, j, i)];
}

#pragma stencil kernel
void along_rows(int nj, int ni, const double* a, double* x) {
  for (int j = 0; j < nj; ++j)
    for (int i = 1; i < ni; ++i) x[j * ni + i] = a[j * ni + i] - 0.5 * x[j * ni + i - 1];
}

#pragma stencil kernel
void between_planes(int nk, int nj, int ni, const double* a, double* out) {
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) out[AT(k, j, i)] += a[AT(k + 1, j, i)] - a[AT(k - 1, j, i)];
}

// Each column's work array starts from a value of that column.
#pragma stencil kernel
void filled_columns(int nk, int ni, const double* a, double* out) {
  if (nk < 1) return;
  for (int i = 0; i < ni; ++i) {
    std::vector<double> column(nk, a[i]);
    for (int k = 1; k < nk; ++k) column[k] += 0.5 * column[k - 1] * a[k * ni + i];
    for (int k = 0; k < nk; ++k) out[k * ni + i] += column[k];
  }
}

// As one expression, this formula would have millions of operations.
#define NEWTON x = x * (2 - a[i] * x);
#define FOUR(step) step step step step
#pragma stencil kernel scratch(inverse)
void invert(int n, const double* a, double* inverse, double* out) {
  for (int i = 0; i < n; ++i) {
    double x = 0.5;
    FOUR(FOUR(NEWTON)) FOUR(NEWTON) FOUR(NEWTON)
    inverse[i] = x;
  }
  for (int i = 0; i < n; ++i) out[i] += i > 0 && a[i] > 1 ? inverse[i - 1] : 0.0;
}

int main() {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *out = field(n, 2);
    wide_filter(nk * nj, ni, a, out);
    SHOW(out, n);
    down_and_up(nk, nj, ni, a, out);
    along_rows(nk * nj, ni, a, out);
    between_planes(nk, nj, ni, a, out);
    filled_columns(nk, nj * ni, a, out);
    invert(n, a, field(n, 3), out);
    SHOW(out, n);
  }
}
