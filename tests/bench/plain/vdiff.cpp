#include "variant.h"

// The columns are on the stack, as in the C source.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wvla-cxx-extension"
#endif

void run(const int* sizes, const Field* fields) {
  const int nk = sizes[0], nj = sizes[1], ni = sizes[2];
  const double dt = 0.3;
  const double *kappa = fields[1], *dz = fields[2];
  double* temp = fields[0];
#pragma omp parallel for
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) {
      double lower[nk], upper[nk], gamma[nk], rhs[nk];
      lower[0] = 0;
      upper[nk - 1] = 0;
      for (int k = 1; k < nk; k++) {
        const double exchange = 2 * dt * kappa[(k * nj + j) * ni + i] /
                                (dz[((k - 1) * nj + j) * ni + i] + dz[(k * nj + j) * ni + i]);
        lower[k] = -exchange;
        upper[k - 1] = -exchange;
      }
      double pivot = 1 / (dz[j * ni + i] - upper[0]);
      gamma[0] = upper[0] * pivot;
      rhs[0] = dz[j * ni + i] * temp[j * ni + i] * pivot;
      for (int k = 1; k < nk; k++) {
        pivot = 1 / (dz[(k * nj + j) * ni + i] - lower[k] - upper[k] - lower[k] * gamma[k - 1]);
        gamma[k] = upper[k] * pivot;
        rhs[k] = (dz[(k * nj + j) * ni + i] * temp[(k * nj + j) * ni + i] - lower[k] * rhs[k - 1]) *
                 pivot;
      }
      temp[((nk - 1) * nj + j) * ni + i] = rhs[nk - 1];
      for (int k = nk - 2; k >= 0; k--)
        temp[(k * nj + j) * ni + i] = rhs[k] - gamma[k] * temp[((k + 1) * nj + j) * ni + i];
    }
}
