// An OpenMP loop that gathers through a table of neighbours keeps its threads.
// expect: parallel
// cuda: sequential
#include "case.h"

#pragma stencil kernel
void spread(int nj, int ni, const int* above, const double* in, double* out) {
#pragma omp parallel for
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = in[above[j] * ni + i] - in[j * ni + i];
}

int main(void) {
  FOR_EACH_SHAPE {
    int* above = calloc(nk * nj, sizeof(int));
    for (int j = 1; j < nk * nj; ++j) above[j] = j - 1;
    double* out = field(n, 2);
    spread(nk * nj, ni, above, field(n, 1), out);
    SHOW(out, n);
  }
}
