// Each thread's column arrays come from the heap, and each column has a depth of its own. They are
// private to a column, since it stores all that it reads.
// expect: parallel
// explain: cp becomes a private array
// explain: dp becomes a private array
// explain: flux becomes a private array
// output: stencil_chunk_size
#include <assert.h>

#include "case.h"

#pragma stencil kernel
void mix(int nk, int nj, int ni, const int* depth, const double* kappa, double* t) {
#pragma omp parallel
  {
    double* cp = (double*)malloc(nk * sizeof(double));
    double* dp = (double*)calloc(nk, sizeof *dp);
#pragma omp for
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) {
        const int kb = depth[j * ni + i];
        if (kb < 2) continue;
        cp[0] = kappa[j * ni + i] / 4;
        dp[0] = t[j * ni + i];
        for (int k = 1; k < kb; ++k) {
          const double a = kappa[(k * nj + j) * ni + i], m = 1 / (4 - a * cp[k - 1]);
          cp[k] = a * m;
          dp[k] = (t[(k * nj + j) * ni + i] - a * dp[k - 1]) * m;
        }
        t[((kb - 1) * nj + j) * ni + i] = dp[kb - 1];
        for (int k = kb - 2; k >= 0; --k)
          t[(k * nj + j) * ni + i] = dp[k] - cp[k] * t[((k + 1) * nj + j) * ni + i];
      }
    free(cp);
    free(dp);
  }
}

#pragma stencil kernel
void sink(int nk, int nj, int ni, const int* depth, double* t) {
#pragma omp parallel
  {
    double* flux = (double*)malloc(sizeof(double) * (nk + 1));
    assert(flux);
#pragma omp for
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) {
        flux[0] = 0;
        for (int k = 0; k < depth[j * ni + i]; ++k) flux[k + 1] = 0.1 * t[(k * nj + j) * ni + i];
        for (int k = 0; k < depth[j * ni + i]; ++k) t[(k * nj + j) * ni + i] += flux[k] - flux[k + 1];
      }
    free(flux);
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *kappa = field(n, 1), *t = field(n, 2);
    int* depth = (int*)calloc(nj * ni, sizeof(int));
    for (int p = 0; p < nj * ni; ++p) depth[p] = (p / 3 * 7) % (nk + 1);
    mix(nk, nj, ni, depth, kappa, t);
    sink(nk, nj, ni, depth, t);
    SHOW(t, n);
    free(kappa), free(t), free(depth);
  }
}
