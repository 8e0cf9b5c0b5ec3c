// Horizontal diffusion as most models have it: four nests and three work arrays.

#pragma stencil kernel scratch(lap, flx, fly)
void hdiff(int nk, int nj, int ni, double in[nk][nj][ni], double coeff[nk][nj][ni],
           double out[nk][nj][ni], double lap[nk][nj][ni], double flx[nk][nj][ni],
           double fly[nk][nj][ni]) {
  int i, j, k;
  double flux;
  for (k = 0; k < nk; k++)
    for (j = 1; j < nj - 1; j++)
      for (i = 1; i < ni - 1; i++)
        lap[k][j][i] = 4.0 * in[k][j][i] -
                       (in[k][j][i + 1] + in[k][j][i - 1] + in[k][j + 1][i] + in[k][j - 1][i]);
  for (k = 0; k < nk; k++)
    for (j = 2; j < nj - 2; j++)
      for (i = 1; i < ni - 2; i++) {
        flux = lap[k][j][i + 1] - lap[k][j][i];
        if (flux * (in[k][j][i + 1] - in[k][j][i]) > 0.0) flux = 0.0;
        flx[k][j][i] = flux;
      }
  for (k = 0; k < nk; k++)
    for (j = 1; j < nj - 2; j++)
      for (i = 2; i < ni - 2; i++) {
        flux = lap[k][j + 1][i] - lap[k][j][i];
        fly[k][j][i] = flux * (in[k][j + 1][i] - in[k][j][i]) > 0.0 ? 0.0 : flux;
      }
  for (k = 0; k < nk; k++)
    for (j = 2; j < nj - 2; j++)
      for (i = 2; i < ni - 2; i++)
        out[k][j][i] = in[k][j][i] - coeff[k][j][i] * (flx[k][j][i] - flx[k][j][i - 1] +
                                                       fly[k][j][i] - fly[k][j - 1][i]);
}
