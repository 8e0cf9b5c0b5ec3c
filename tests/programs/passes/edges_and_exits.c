// Extents of loops that are left early, periodic subscripts, and work arrays that outlive the call.
// expect: parallel
// explain: work becomes private
// explain-not: may run into each other
// explain-not: how far it extends is not known
#include <math.h>

#include "case.h"

#pragma stencil kernel
void early(int nj, int ni, const double* a, double* b) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      if (a[j * ni + i] > 1.49) break;
      b[j * ni + i] = a[j * ni + i];
    }
  for (int j = 0; j < nj; ++j) {
    if (ni > 0 && a[j * ni] > 1.499) break;
    for (int i = 0; i < ni; ++i) b[j * ni + i] += a[j * ni + i];
  }
}

#pragma stencil kernel
void periodic(int nj, int ni, const double* a, double* b) {
  for (int j = 0; j < nj; ++j) {
    const int up = (j + nj - 1) % nj;
    for (int i = 0; i < ni; ++i)
      b[j * ni + i] += a[j * ni + (i + 1) % ni] + a[up * ni + i] + a[j * ni + (i + 5) % ni];
  }
}

static double work[600], last[2];

#pragma stencil kernel
void columns(int nk, int nj, int ni, double* a) {
  for (int k = 0; k < nk; ++k)
    for (int j = nj - 1; j >= 0; --j) {
      double* row = a + (k * nj + j) * ni;
      last[1] = j;
      for (int i = 0; i < ni; ++i) work[i] = i > 0 ? 0.5 * (work[i - 1] + row[i]) : last[1];
      for (int i = 0; i < ni; ++i) row[i] = work[ni - 1 - i];
    }
}

// With a number in the counter's place, a compiler would round these calls differently.
#pragma stencil kernel
void weights(int n, const double* a, double* b) {
  for (int i = 4; i < n - 4; ++i)
    for (int r = -4; r <= 4; ++r) b[i] += tanh(0.3 * r + 0.1) * pow(a[i + r], r);
  for (int i = 1; i < n; ++i) b[i] = i == 1 ? cbrt(2.0 + i) + tanh(0.1 * i) : b[i - 1] * 0.5 + b[i];
}

int main(void) {
  FOR_EACH_SHAPE {
    double* both = field(2 * n, 1);
    early(nk * nj, ni, both + n, both);
    early(nk * nj, ni, both, both + n);
    periodic(nk * nj, ni, both, both + n);
    columns(nk, nj, ni, both);
    weights(n < 5000 ? n : 5000, both + n, both);
    SHOW(both, 2 * n);
    SHOW(work, 600);
    SHOW(last, 2);
  }
}
