// expect: parallel
// output: STENCIL_TABLE(a,
// explain: which are used is not known
// Rows that are allocated one by one, between those of other tables and in any order.
// cuda: refused pointers that a GPU cannot follow
#include "case.h"

#pragma stencil kernel
void jacobi(int steps, int nj, int ni, double** a, double** b) {
  for (int t = 0; t < steps; ++t) {
    for (int j = 1; j < nj - 1; ++j) {
      const double* row = a[j];
      for (int i = 1; i < ni - 1; ++i)
        b[j][i] = 0.25 * (row[i - 1] + row[i + 1] + a[j - 1][i] + a[j + 1][i]);
    }
    double** spare = a;
    a = b;
    b = spare;
  }
}

#pragma stencil kernel
void scale(int nj, int ni, const double* weight, double** in, double** out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j][i] = weight[i] * in[j][i];
}

#pragma stencil kernel
void laplace(int nk, int nj, int ni, double*** in, double*** out) {
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 0; i < ni; ++i)
        out[k][j][i] = in[k - 1][j][i] + in[k + 1][j][i] + in[k][j - 1][i] + in[k][j + 1][i];
}

// The table may end where the weights turn negative, so no check may walk it.
#pragma stencil kernel
void masked(int nj, int ni, const double* weight, double** a) {
  for (int j = 0; j < nj; ++j)
    if (weight[j] > 0)
      for (int i = 0; i < ni; ++i) a[j][i] += 1;
}

static double* tracers[3];

#pragma stencil kernel
void mix(int nj, int ni) {
  for (int m = 1; m < 3; ++m)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) tracers[m][j * ni + i] += tracers[0][j * ni + i];
}

int main(void) {
  FOR_EACH_SHAPE {
    const int rows = nk * nj;
    double** a = malloc(rows * sizeof *a);
    double** b = malloc(rows * sizeof *b);
    double** shared = malloc(rows * sizeof *b);
    double*** a3 = malloc(nk * sizeof *a3);
    double*** b3 = malloc(nk * sizeof *b3);
    double* weight = field(ni, 1);
    for (int j = 0; j < rows; ++j) {
      a[j] = field(ni, j), b[rows - 1 - j] = field(ni, j + rows);
      shared[j] = weight;
    }
    for (int k = 0; k < nk; ++k) a3[k] = a + k * nj, b3[k] = b + k * nj;
    jacobi(3, rows, ni, a, b);
    scale(rows, ni, weight, a, a);
    laplace(nk, nj, ni, a3, b3);
    for (int j = 0; j < rows; ++j) SHOW(a[j], ni);
    scale(rows, ni, weight, shared, a);
    const double first_only[] = {1, -1, -1, -1};
    if (rows > 0) masked(4, ni, first_only, a + rows - 1);
    for (int j = 0; j < rows; ++j) SHOW(a[j], ni), SHOW(b[j], ni), free(a[j]), free(b[j]);
    for (int m = 0; m < 3; ++m) tracers[m] = field(n, m);
    mix(rows, ni);
    for (int m = 0; m < 3; ++m) SHOW(tracers[m], n), free(tracers[m]);
    free(a), free(b), free(shared), free(a3), free(b3), free(weight);
  }
  scale(5, 0, NULL, NULL, NULL);
}
