// Columns that start at different levels and end at one share a counter, so that their loads are
// whole vectors. Those that also end apart keep a counter each.
// expect: parallel
// output: stencil_highest_ints
// output: stencil_lowest_longs
// output: STENCIL_WITH_LANES
#include <math.h>

#include "case.h"

#pragma stencil kernel
void sweeps(int nk, int n, const int* restrict level, const double* restrict a, double* restrict b,
            double* restrict ends) {
  for (int i = 0; i < n; ++i) {
    double up = 1, down = 2, between = 3;
    const int start = level[i];
    if (a[i] < 1.4) {
      for (int k = start - 1; k >= 1; --k) {
        const double weight = 1. / k;
        b[k * n + i] = up = 1 / (up + weight * a[k * n + i]);
      }
    }
    for (long k = start; k < nk; ++k) b[k * n + i] = down = 1 / (down + a[k * n + i]);
    for (int k = start / 2; k < start; ++k) between = 1 / (between + k);
    ends[i] = up + down + between;
  }
}

#pragma stencil kernel
void limit(int n, const double* restrict a, double* restrict b) {
  for (int i = 0; i < n; ++i) b[i] = fmax(fmin(a[i], 1.2), b[i]);
}

int main(void) {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *b = field(n, 2), *ends = field(nj * ni, 3);
    int* level = (int*)calloc(nj * ni, sizeof(int));
    for (int p = 0; p < nj * ni; ++p) level[p] = (p * 5 + p / 7) % (nk + 1);
    sweeps(nk, nj * ni, level, a, b, ends);
    SHOW(b, n), SHOW(ends, nj * ni);
    limit(n, a, b);
    SHOW(b, n);
    free(a), free(b), free(ends), free(level);
  }
}
