// With no device, a nest under omp target must be translated like any other.
// expect: parallel host

#include "case.h"

#pragma stencil kernel
void step(int nj, int ni, const double* in, double* out) {
#pragma omp target teams distribute parallel for collapse(2) map(to : in[0 : nj * ni]) map(tofrom : out[0 : nj * ni])
  for (int j = 0; j < nj; ++j)
    for (int i = 1; i < ni; ++i) out[j * ni + i] = in[j * ni + i] - in[j * ni + i - 1];
}

int main() {
  FOR_EACH_SHAPE {
    double* out = field(n, 2);
    step(nk * nj, ni, field(n, 1), out);
    SHOW(out, n);
  }
}
