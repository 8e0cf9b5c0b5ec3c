// Successive over-relaxation for Poisson's equation: Gauss-Seidel sweeps, in place.

#pragma stencil kernel
void sor(int sweeps, int nj, int ni, double omega, double h2, double rhs[nj][ni],
         double p[nj][ni]) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++) {
        const double relaxed =
            0.25 * (p[j - 1][i] + p[j + 1][i] + p[j][i - 1] + p[j][i + 1] - h2 * rhs[j][i]);
        p[j][i] += omega * (relaxed - p[j][i]);
      }
}
