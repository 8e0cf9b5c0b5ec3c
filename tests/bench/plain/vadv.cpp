#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int nk = sizes[0], nj = sizes[1], ni = sizes[2], plane = nj * ni;
  const double dtr = 3.0;
  const double *u_stage = fields[1], *wcon = fields[2], *u_pos = fields[3], *utens = fields[4];
  double *utens_stage = fields[0], *upper = fields[5], *rhs = fields[6], *solution = fields[7];
  for (int k = 0; k < nk; ++k) {
#pragma omp parallel for
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni - 1; ++i) {
        const int c = k * plane + j * ni + i;
        double below = 0, above = 0, correction = 0;
        if (k > 0) {
          below = -0.125 * (wcon[c + 1] + wcon[c]);
          correction -= below * (u_stage[c - plane] - u_stage[c]);
        }
        if (k < nk - 1) {
          above = 0.125 * (wcon[c + plane + 1] + wcon[c + plane]);
          correction -= above * (u_stage[c + plane] - u_stage[c]);
        }
        const double diagonal = dtr - below - above;
        const double source = dtr * u_pos[c] + utens[c] + utens_stage[c] + correction;
        if (k == 0) {
          const double pivot = 1.0 / diagonal;
          upper[c] = above * pivot;
          rhs[c] = source * pivot;
        } else {
          const double pivot = 1.0 / (diagonal - upper[c - plane] * below);
          upper[c] = above * pivot;
          rhs[c] = (source - rhs[c - plane] * below) * pivot;
        }
      }
  }
  for (int k = nk - 1; k >= 0; --k) {
#pragma omp parallel for
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni - 1; ++i) {
        const int c = k * plane + j * ni + i;
        solution[j * ni + i] = k == nk - 1 ? rhs[c] : rhs[c] - upper[c] * solution[j * ni + i];
        utens_stage[c] = dtr * (solution[j * ni + i] - u_pos[c]);
      }
  }
}
