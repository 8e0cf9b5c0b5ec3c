// A pipeline may list its passes in any order.
// expect: parallel
// flags: --pipeline ./schedules_first.yaml
#include "case.h"

#pragma stencil kernel
void single_block(int nk, int nj, int ni, double* a) {
  for (int k = 0; k < nk; ++k)
    for (int block = 0; block < 1; ++block)
      for (int j = 1; j < nj; ++j)
        for (int i = 0; i < ni; ++i) a[((k + block) * nj + j) * ni + i] += a[((k + block) * nj + j - 1) * ni + i];
}

#pragma stencil kernel scratch(next)
void shift_left(int n, double* a, double* next) {
  for (int i = 0; i < n - 1; ++i) next[i] = a[i + 1] * 2;
  for (int i = 0; i < n - 1; ++i) a[i] = next[i];
}

int main(void) {
  FOR_EACH_SHAPE {
    double* a = field(n, 1);
    single_block(nk, nj, ni, a);
    shift_left(n, a, field(n, 2));
    SHOW(a, n);
  }
}
