// Implicit vertical diffusion: the Thomas algorithm, written column by column.
// kappa[k] is the diffusivity between levels k - 1 and k. Nothing flows through the ends.

#pragma stencil kernel
void vdiff(int nk, int nj, int ni, double dt, double kappa[nk][nj][ni], double dz[nk][nj][ni],
           double temp[nk][nj][ni]) {
  if (nk < 2) return;
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) {
      double lower[nk], upper[nk], gamma[nk], rhs[nk];
      lower[0] = 0;
      upper[nk - 1] = 0;
      for (int k = 1; k < nk; k++) {
        const double exchange = 2 * dt * kappa[k][j][i] / (dz[k - 1][j][i] + dz[k][j][i]);
        lower[k] = -exchange;
        upper[k - 1] = -exchange;
      }
      double pivot = 1 / (dz[0][j][i] - upper[0]);
      gamma[0] = upper[0] * pivot;
      rhs[0] = dz[0][j][i] * temp[0][j][i] * pivot;
      for (int k = 1; k < nk; k++) {
        pivot = 1 / (dz[k][j][i] - lower[k] - upper[k] - lower[k] * gamma[k - 1]);
        gamma[k] = upper[k] * pivot;
        rhs[k] = (dz[k][j][i] * temp[k][j][i] - lower[k] * rhs[k - 1]) * pivot;
      }
      temp[nk - 1][j][i] = rhs[nk - 1];
      for (int k = nk - 2; k >= 0; k--) temp[k][j][i] = rhs[k] - gamma[k] * temp[k + 1][j][i];
    }
}
