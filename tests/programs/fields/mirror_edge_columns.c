// Ghost columns at both ends of rows whose stride is `last + 4` pass the entry check.
// expect: parallel
#include "case.h"

#define AT(i, j) ((last + 4) * ((j) + 1) + (i) - (first - 2))

#pragma stencil kernel
void mirror(int first, int last, int nj, int width, double* a) {
  for (int j = 1; j <= nj; j++)
    for (int i = first - width; i <= last + width; i++) a[AT(i, j)] *= 0.5;
  for (int j = 1; j <= nj; j++)
    for (int g = 1; g <= width; g++) a[AT(1 - g, j)] = a[AT(g, j)];
  for (int j = 1; j <= nj; j++)
    for (int g = 1; g <= width; g++) a[AT(last + g, j)] = a[AT(last + 1 - g, j)];
}

int main(void) {
  FOR_EACH_SHAPE {
    if (ni < 2) continue;
    const int size = (nk * nj + 4) * (ni + 4);
    double* a = field(size, 1);
    mirror(1, ni, nk * nj, 2, a);
    SHOW(a, size);
  }
}
