// Rows whose points wait for each other, run several at once.
// explain: the j loop runs 8 rows at once, each 4 points behind the last
// explain: the j loop runs 8 rows at once, each 8 points behind the last
// explain: the j loop runs one row at a time
// explain: the j loop is unrolled and jammed
// expect: parallel
#include "case.h"

#pragma stencil kernel
void there_and_back(int nj, int ni, const double* rhs, double* p) {
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++)
      p[j * ni + i] = 0.2 * (p[j * ni + i - 1] + p[(j - 1) * ni + i + 1] + p[(j + 1) * ni + i - 1] +
                             p[j * ni + i + 1] + rhs[j * ni + i]);
  for (int j = nj - 2; j >= 1; j--)
    for (int i = ni - 2; i >= 1; i--)
      p[j * ni + i] = 0.25 * (p[j * ni + i - 1] + p[(j - 1) * ni + i] + p[(j + 1) * ni + i - 1] +
                              p[j * ni + i + 1]);
}

#pragma stencil kernel
void against_the_rows(int nj, int ni, float* p) {
  for (int j = 1; j < nj; j++)
    for (int i = ni - 2; i >= 8; i--)
      p[j * ni + i] = 0.25f * p[j * ni + i + 1] + 0.75f * p[(j - 1) * ni + i - 8];
}

#pragma stencil kernel
void far_ahead(int nj, int ni, double* p) {
  for (int j = 1; j < nj; j++)
    for (int i = 1; i < ni - 5; i++) p[j * ni + i] = 0.5 * (p[j * ni + i - 1] + p[(j - 1) * ni + i + 5]);
}

#pragma stencil kernel
void solve_rows(int nj, int ni, const double* diagonal, double* x, double* sums) {
  if (ni < 1) return;
  for (int j = 0; j < nj; j++) {
    double gamma[ni];
    gamma[0] = 0.25;
    for (int i = 1; i < ni; i++) {
      gamma[i] = 1 / (3 + diagonal[j * ni + i] - gamma[i - 1]);
      x[j * ni + i] = (x[j * ni + i] + x[j * ni + i - 1]) * gamma[i];
    }
    sums[j] = 0;
    for (int i = ni - 2; i >= 0; i--) {
      x[j * ni + i] += gamma[i] * x[j * ni + i + 1];
      sums[j] += x[j * ni + i];
    }
  }
}

static void run(int nj, int ni) {
  const int n = nj * ni;
  double *p = field(n, 1), *rhs = field(n, 2), *sums = field(nj, 3);
  float* single = calloc(n, sizeof(float));
  for (int c = 0; c < n; c++) single[c] = (float)rhs[c];
  there_and_back(nj, ni, rhs, p);
  SHOW(p, n);
  against_the_rows(nj, ni, single);
  SHOW(single, n);
  far_ahead(nj, ni, p);
  SHOW(p, n);
  solve_rows(nj, ni, rhs, p, sums);
  SHOW(p, n);
  SHOW(sums, nj);
  free(p), free(rhs), free(sums), free(single);
}

int main(void) {
  FOR_EACH_SHAPE run(nj, ni);
  // Around the least whole group, and the shortest row that is staggered.
  for (int nj = 8; nj <= 11; nj++)
    for (int ni = 64; ni <= 68; ni++) run(nj, ni), run(nj, ni + 71);
}
