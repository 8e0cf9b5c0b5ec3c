// A cast of void* to a pointer to a variable-length array is read as g++ reads it.
// expect: parallel gcc
#include "case.h"

#pragma stencil kernel
void blur(void* source, void* target, int nk, int nj, int ni) {
  double (*a)[nj][ni] = (double (*)[nj][ni])source;
  double (*b)[nj][ni] = (double (*)[nj][ni])target;
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) b[k][j][i] = a[k - 1][j][i] + a[k + 1][j][i];
}

int main() {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *a = field(n, 1), *b = field(n, 2);
    blur(a, b, nk, nj, ni);
    SHOW(b, n);
  }
}
