// Independent lines of small dense blocks run in lanes, through helpers and threadprivate work
// arrays, although each line runs along the contiguous axis.
// expect: parallel
// explain: the j loop runs in the lanes of explicit vectors
// output: x_held
// expect: host
#include "case.h"

enum { vars = 4 };
static double upper[1024][vars][vars];
#pragma omp threadprivate(upper)

static void invert(double d[vars][vars], double u[vars][vars], double x[vars]) {
  for (int p = 0; p < vars; p++) {
    const double inverse = 1 / d[p][p];
    for (int c = 0; c < vars; c++) u[p][c] *= inverse;
    x[p] *= inverse;
    for (int r = 0; r < vars; r++) {
      if (r == p) continue;
      const double factor = d[r][p];
      for (int c = p + 1; c < vars; c++) d[r][c] -= factor * inverse * d[p][c];
      for (int c = 0; c < vars; c++) u[r][c] -= factor * u[p][c];
      x[r] -= factor * x[p];
    }
  }
}

#pragma stencil kernel scratch(upper)
void solve(int nj, int ni, double q[nj][ni][vars], double x[nj][ni][vars]) {
#pragma omp parallel for
  for (int j = 0; j < nj; j++) {
    for (int i = 0; i < ni; i++) {
      double diagonal[vars][vars];
      for (int r = 0; r < vars; r++)
        for (int c = 0; c < vars; c++) {
          upper[i][r][c] = 0.1 * q[j][i][r] * q[j][i][c];
          diagonal[r][c] = (r == c ? 9 : 0) + q[j][i][r] - (i > 0 ? upper[i - 1][r][c] : 0);
        }
      invert(diagonal, upper[i], x[j][i]);
    }
    for (int i = ni - 2; i >= 0; i--)
      for (int r = 0; r < vars; r++)
        for (int c = 0; c < vars; c++) x[j][i][r] -= upper[i][r][c] * x[j][i + 1][c];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *q = field(vars * nj * ni, 1), *x = field(vars * nj * ni, 2);
    solve(nj, ni, (void*)q, (void*)x);
    SHOW(x, vars * nj * ni);
  }
}
