// Jacobi relaxation on a plane: each step sweeps from a to b and back.

#pragma stencil kernel
void jacobi(int steps, int nj, int ni, double a[nj][ni], double b[nj][ni]) {
  for (int t = 0; t < steps; t++) {
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++)
        b[j][i] = 0.2 * (a[j][i] + a[j][i - 1] + a[j][i + 1] + a[j - 1][i] + a[j + 1][i]);
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++)
        a[j][i] = 0.2 * (b[j][i] + b[j][i - 1] + b[j][i + 1] + b[j - 1][i] + b[j + 1][i]);
  }
}
