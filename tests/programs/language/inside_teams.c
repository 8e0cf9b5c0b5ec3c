// Nests inside directives that must stay: they are translated, and start no threads.
// explain: no threads are started
// output-not: num_threads
// cuda: refused a team of the host's threads
#include "case.h"

// Another thread reads `flux` after the barrier, so `scratch` must not drop its stores.
#pragma stencil kernel scratch(flux)
void orphaned(int nk, int nj, int ni, double* a, double* flux) {
#pragma omp for collapse(2)
  for (int k = 0; k < nk; ++k) {
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) flux[(k * nj + j) * ni + i] = 0.5 * a[(k * nj + j) * ni + i];
  }
#pragma omp for
  for (int c = 0; c < nk * nj * ni; ++c) a[c] += flux[nk * nj * ni - 1 - c];
}

#pragma stencil kernel
void logged(int nj, int ni, double* a) {
  int i;
  double last = 0;
#pragma omp parallel private(i)
  {
#pragma omp for
    for (int j = 0; j < nj; ++j)
      for (i = 1; i < ni; ++i) a[j * ni + i] += a[j * ni + i - 1];
#pragma omp single
    for (i = 0; i < nj * ni; ++i) last = a[i];
#pragma omp master
    printf("%a\n", last);
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *flux = field(n, 2);
#pragma omp parallel
    orphaned(nk, nj, ni, a, flux);
    logged(nk * nj, ni, a);
    SHOW(a, n);
  }
}
