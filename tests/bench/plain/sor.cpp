#include "variant.h"

// Every loop carries a dependence, so none takes `omp parallel for`.
void run(const int* sizes, const Field* fields) {
  const int sweeps = sizes[0], nj = sizes[1], ni = sizes[2];
  const double omega = 1.5, h2 = 0.01;
  const double* rhs = fields[1];
  double* p = fields[0];
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++) {
        const double relaxed =
            0.25 * (p[(j - 1) * ni + i] + p[(j + 1) * ni + i] + p[j * ni + i - 1] +
                    p[j * ni + i + 1] - h2 * rhs[j * ni + i]);
        p[j * ni + i] += omega * (relaxed - p[j * ni + i]);
      }
}
