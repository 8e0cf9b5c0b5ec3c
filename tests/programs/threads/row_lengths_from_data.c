// Rows whose lengths come from data are independent if the condition also keeps the counter in the row.
// expect: parallel
#include "case.h"

#pragma stencil kernel
void scale(int nj, int ni, const int* length, double* q) {
  for (int j = 0; j < nj; ++j) {
    const int wet = length[j];
    for (int i = 0; i < ni && i < wet; ++i) q[j * ni + i] *= 2.0;
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    int* length = calloc(nk * nj, sizeof(int));
    for (int j = 0; j < nk * nj; ++j) length[j] = j * 7 % (ni + 1);
    double* q = field(n, 1);
    scale(nk * nj, ni, length, q);
    SHOW(q, n);
  }
}
