// The elements that a limiter reads under its conditions get names, so that buffers can keep them.
// Then no work array is left, though no single one would pay to remove.
// expect: parallel
// explain: line buffers hold
// output-not: STENCIL_FOR_EACH_FRONT
// output-not: fabs(q[
#include <math.h>

#include "case.h"

static double minmod(double a, double b) { return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b; }

#pragma stencil kernel scratch(step, slope, flux)
void advect(int nj, int ni, double q[nj][ni], double wind[nj][ni], double step[nj][ni],
            double slope[nj][ni], double flux[nj][ni], double next[nj][ni]) {
  for (int j = 1; j < nj; ++j)
    for (int i = 0; i < ni; ++i) step[j][i] = q[j][i] - q[j - 1][i];
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 0; i < ni; ++i) slope[j][i] = minmod(step[j][i], step[j + 1][i]);
  for (int j = 2; j < nj - 1; ++j)
    for (int i = 0; i < ni; ++i)
      flux[j][i] = wind[j][i] > 1 ? q[j - 1][i] + 0.5 * slope[j - 1][i] : q[j][i] - 0.5 * slope[j][i];
  for (int j = 2; j < nj - 2; ++j)
    for (int i = 0; i < ni; ++i) next[j][i] = q[j][i] - 0.1 * (flux[j + 1][i] - flux[j][i]);
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *q = field(n, 1), *wind = field(n, 2), *next = field(n, 3);
    double *step = field(n, 4), *slope = field(n, 5), *flux = field(n, 6);
    advect(nk * nj, ni, (void*)q, (void*)wind, (void*)step, (void*)slope, (void*)flux, (void*)next);
    SHOW(next, n);
    free(q), free(wind), free(next), free(step), free(slope), free(flux);
  }
}
