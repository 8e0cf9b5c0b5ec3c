// Implicit vertical advection: a tridiagonal solve in each column, written level by level.
#include <vector>

#define AT(k, j, i) (((k) * nj + (j)) * ni + (i))

#pragma stencil kernel
void vadv(int nk, int nj, int ni, double dtr, const double* u_stage, const double* wcon,
          const double* u_pos, const double* utens, double* utens_stage) {
  if (nk < 2) return;
  std::vector<double> upper(nk * nj * ni), rhs(nk * nj * ni), solution(nj * ni);
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni - 1; ++i) {
        const int c = AT(k, j, i);
        double below = 0, above = 0, correction = 0;
        if (k > 0) {
          below = -0.125 * (wcon[c + 1] + wcon[c]);
          correction -= below * (u_stage[AT(k - 1, j, i)] - u_stage[c]);
        }
        if (k < nk - 1) {
          above = 0.125 * (wcon[AT(k + 1, j, i + 1)] + wcon[AT(k + 1, j, i)]);
          correction -= above * (u_stage[AT(k + 1, j, i)] - u_stage[c]);
        }
        const double diagonal = dtr - below - above;
        const double source = dtr * u_pos[c] + utens[c] + utens_stage[c] + correction;
        if (k == 0) {
          const double pivot = 1.0 / diagonal;
          upper[c] = above * pivot;
          rhs[c] = source * pivot;
        } else {
          const double pivot = 1.0 / (diagonal - upper[AT(k - 1, j, i)] * below);
          upper[c] = above * pivot;
          rhs[c] = (source - rhs[AT(k - 1, j, i)] * below) * pivot;
        }
      }
  for (int k = nk - 1; k >= 0; --k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni - 1; ++i) {
        const int c = AT(k, j, i);
        solution[j * ni + i] = k == nk - 1 ? rhs[c] : rhs[c] - upper[c] * solution[j * ni + i];
        utens_stage[c] = dtr * (solution[j * ni + i] - u_pos[c]);
      }
}
