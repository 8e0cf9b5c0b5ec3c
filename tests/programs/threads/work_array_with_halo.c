// A work array keeps what was stored before the region, and a default clause makes one private.
#include "case.h"

#pragma stencil kernel
void differences(int nj, int ni, int first, const double* in, double* out) {
  double row[600];
  row[0] = 7;
  puts("halo set");
  for (int j = 0; j < nj; ++j) {
    for (int i = first; i < ni; ++i) row[i] = in[j * ni + i] * in[j * ni + i];
    for (int i = 1; i < ni; ++i) out[j * ni + i] = row[i] - row[i - 1];
  }
}

#pragma stencil kernel
void pairs(int n, const double* in, double* out) {
  double pair[8] = {0};
  puts("pairs");
#pragma omp parallel for default(firstprivate)
  for (int i = 0; i < n; ++i) {
    const int slot = (int)(in[i] * 4);
    pair[slot] = in[i];
    pair[7 - slot] = 2 * in[i];
    out[i] += pair[slot] + pair[7 - slot];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double* out = field(n, 2);
    differences(nk * nj, ni, 1, field(n, 1), out);
    pairs(n, field(n, 3), out);
    SHOW(out, n);
  }
}
