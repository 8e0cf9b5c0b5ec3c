// A tendency that several nests add to stays in a register, but only if each adds to all of it.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_TIME_STEPS=2
// explain: summed is computed where it is used
// explain-not: patched is computed where it is used
// explain-not: shifted is computed where it is used
// explain: in registers across its stores
#include "case.h"

#pragma stencil kernel scratch(flux, summed, patched, shifted)
void step(int nj, int ni, double h[nj][ni], double u[nj][ni], double flux[nj][ni],
          double summed[nj][ni], double patched[nj][ni], double shifted[nj][ni]) {
  for (int j = 1; j < nj; j++)
    for (int i = 1; i < ni; i++) flux[j][i] = (h[j - 1][i] + h[j][i - 1]) * u[j][i];
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) {
      summed[j][i] = flux[j + 1][i] - flux[j][i];
      patched[j][i] = flux[j][i + 1] - flux[j][i];
      shifted[j][i] = flux[j + 1][i + 1];
    }
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) summed[j][i] += 0.1 * flux[j][i + 1];
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) summed[j][i] = summed[j][i] > 0 ? summed[j][i] : 0.5 * summed[j][i];
  for (int j = 2; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) patched[j][i] *= 0.5;
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) shifted[j][i] += shifted[j][1];
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) {
      h[j][i] += 0.01 * summed[j][i] * flux[j][i];
      u[j][i] += 0.01 * (patched[j][i] + shifted[j][i]) * flux[j][i];
    }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *h = field(n, 1), *u = field(n, 2);
    step(nk * nj, ni, (void*)h, (void*)u, (void*)field(n, 3), (void*)field(n, 4), (void*)field(n, 5),
         (void*)field(n, 6));
    SHOW(h, n);
    SHOW(u, n);
  }
}
