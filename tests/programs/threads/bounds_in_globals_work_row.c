// A work row becomes private under an entry check that the bounds keep its reads within what is filled.
// expect: parallel
#include "case.h"

static int first, end;

#pragma stencil kernel
void difference(int nj, int ni, const double* u, double* out) {
  double work[600];
  for (int j = 0; j < nj; j++) {
    for (int i = 0; i < ni; i++) work[i] = u[j * ni + i] / (1 + u[j * ni + i]);
    for (int i = first; i < end; i++) out[j * ni + i] -= work[i + 1] - work[i - 1];
    for (int i = first; i < ni; i++) work[i] = u[j * ni + i] / u[j * ni + i - 1];
    for (int i = first; i < end; i++) out[j * ni + i] += work[i + 1] - work[i];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *u = field(n, 1), *out = field(n, 2);
    first = 1, end = ni - 1;
    difference(nk * nj, ni, u, out);
    SHOW(out, n);
  }
}
