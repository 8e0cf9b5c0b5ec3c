// One annotation on a loop that takes a lambda must cover the functions that use it.
// expect: parallel host
#include "case.h"

#pragma stencil kernel
template <class Body>
void for_each_cell(int nj, int ni, Body body) {
  for (int j = 0; j < nj; ++j)
    for (int i = 1; i < ni; ++i) body(j, i);
}

int main() {
  FOR_EACH_SHAPE {
    double *in = field(n, 1), *out = field(n, 2);
    for_each_cell(nk * nj, ni, [=](int j, int i) { out[j * ni + i] = in[j * ni + i] - in[j * ni + i - 1]; });
    SHOW(out, n);
  }
}
