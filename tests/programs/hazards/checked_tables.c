// A check that ends the program comes before the table that it protects is read.
// expect: host
#include "case.h"

#pragma stencil kernel
void shift(int nj, int ni, const char* known, const int* east, const double* a, double* b) {
  for (int i = 0; i < ni; ++i)
    if (!known[i]) exit(0);
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) b[j * ni + i] = a[j * ni + east[i]] - a[j * ni + i];
}

int main(void) {
  enum { nj = 200, ni = 300 };
  static char known[ni];
  static int east[ni];
  for (int i = 0; i < ni; ++i) known[i] = 1, east[i] = (i + 1) % ni;
  static double *a, *b;
  a = field(nj * ni, 1), b = field(nj * ni, 2);
  shift(nj, ni, known, east, a, b);
  SHOW(b, nj * ni);
  known[7] = 0;
  shift(nj, ni, known, NULL, a, b);
  return 1;
}
