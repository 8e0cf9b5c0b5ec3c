// An OpenMP loop that steps by a block size from an argument keeps its threads.
// expect: parallel
#include "case.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))

#pragma stencil kernel
void threaded(int nj, int ni, int block, const double* restrict in, double* restrict out) {
#pragma omp parallel for
  for (int first = 1; first < nj; first += block)
    for (int j = first; j < LESSER(nj, first + block); ++j)
      for (int i = 0; i < ni; ++i) out[j * ni + i] += in[(j - 1) * ni + i];
}

int main(void) {
  FOR_EACH_SHAPE {
    double *in = field(n, 1), *out = field(n, 2);
    threaded(nk * nj, ni, 8, in, out);
    SHOW(out, n);
  }
}
