// g++ evaluates the sizes of a `using` at their first use, which must be on every path.
#include "case.h"

#pragma stencil kernel
void total(void* source, int nk, int nj, int ni, double* sum, double* largest) {
  using Planes = double (*)[nj][ni];
  Planes a = reinterpret_cast<Planes>(source);
  double s = 0;
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) {
        s = s + a[k][j][i] * a[k][j][i];
        if (a[k][j][i] > *largest) *largest = a[k][j][i];
      }
  *sum = s;
}

int main() {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *a = field(n, 1), sum = 0, largest = 0;
    total(a, nk, nj, ni, &sum, &largest);
    printf("%a %a\n", sum, largest);
  }
}
