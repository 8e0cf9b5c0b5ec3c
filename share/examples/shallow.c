// One step of the shallow-water equations on a C grid, in vector-invariant form with viscosity.
// u[j][i] lies west of h[j][i], v[j][i] south of it, and the vorticity at its south-west corner.

#pragma stencil kernel scratch(fu, fv, vort, pv, head, dvg, du, dv, dh)
void shallow(int nj, int ni, double dt, double rdx, double g, double f, double nu,
             double h[nj][ni], double u[nj][ni], double v[nj][ni], double fu[nj][ni],
             double fv[nj][ni], double vort[nj][ni], double pv[nj][ni], double head[nj][ni],
             double dvg[nj][ni], double du[nj][ni], double dv[nj][ni], double dh[nj][ni]) {
  // Mass fluxes
  for (int j = 0; j < nj; j++)
    for (int i = 1; i < ni; i++) fu[j][i] = 0.5 * (h[j][i - 1] + h[j][i]) * u[j][i];
  for (int j = 1; j < nj; j++)
    for (int i = 0; i < ni; i++) fv[j][i] = 0.5 * (h[j - 1][i] + h[j][i]) * v[j][i];

  // Relative and potential vorticity
  for (int j = 1; j < nj; j++)
    for (int i = 1; i < ni; i++)
      vort[j][i] = rdx * (v[j][i] - v[j][i - 1] - u[j][i] + u[j - 1][i]);
  for (int j = 1; j < nj; j++)
    for (int i = 1; i < ni; i++)
      pv[j][i] = 4 * (f + vort[j][i]) / (h[j - 1][i - 1] + h[j - 1][i] + h[j][i - 1] + h[j][i]);

  // Bernoulli head and divergence
  for (int j = 0; j < nj - 1; j++)
    for (int i = 0; i < ni - 1; i++)
      head[j][i] = g * h[j][i] + 0.25 * (u[j][i] * u[j][i] + u[j][i + 1] * u[j][i + 1] +
                                         v[j][i] * v[j][i] + v[j + 1][i] * v[j + 1][i]);
  for (int j = 0; j < nj - 1; j++)
    for (int i = 0; i < ni - 1; i++)
      dvg[j][i] = rdx * (u[j][i + 1] - u[j][i] + v[j + 1][i] - v[j][i]);

  // Tendencies
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++)
      du[j][i] = 0.125 * (pv[j][i] + pv[j + 1][i]) *
                     (fv[j][i - 1] + fv[j][i] + fv[j + 1][i - 1] + fv[j + 1][i]) -
                 rdx * (head[j][i] - head[j][i - 1]);
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++)
      dv[j][i] = -0.125 * (pv[j][i] + pv[j][i + 1]) *
                     (fu[j - 1][i] + fu[j][i] + fu[j - 1][i + 1] + fu[j][i + 1]) -
                 rdx * (head[j][i] - head[j - 1][i]);
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++)
      dh[j][i] = -rdx * (fu[j][i + 1] - fu[j][i] + fv[j + 1][i] - fv[j][i]);

  // Viscosity
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) {
      du[j][i] += nu * rdx * (dvg[j][i] - dvg[j][i - 1] - vort[j + 1][i] + vort[j][i]);
      dv[j][i] += nu * rdx * (dvg[j][i] - dvg[j - 1][i] + vort[j][i + 1] - vort[j][i]);
    }

  // Forward step
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) {
      h[j][i] += dt * dh[j][i];
      u[j][i] += dt * du[j][i];
      v[j][i] += dt * dv[j][i];
    }
}
