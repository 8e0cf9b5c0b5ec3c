// Optional timers do not split a region, and run when they are switched on. Each value of a reused
// work array stands alone, in either shape, and a branch on the direction keeps nothing apart.
// expect: parallel
// explain: get a version for each outcome of axis == 0
// explain: face is computed where it is used
// explain-not: is used in two shapes
#include "case.h"

static int timing;
static void lap(int phase) { printf("lap %d\n", phase); }

#pragma stencil kernel scratch(slope, face)
void advance(int axis, int nj, int ni, const double* u, double* slope, double* face, double* out) {
  if (axis == 0) {
    for (int j = 1; j < nj; j++)
      for (int i = 1; i < ni; i++) slope[j * ni + i] = u[j * ni + i] - u[j * ni + i - 1];
  } else {
    for (int j = 1; j < nj; j++)
      for (int i = 1; i < ni; i++) slope[j * ni + i] = u[j * ni + i] - u[(j - 1) * ni + i];
  }
  if (timing) lap(0);
  for (int j = 1; j < nj; j++)
    for (int i = 1; i < ni; i++) face[j * ni + i] = u[j * ni + i] + 0.5 * slope[j * ni + i];
  for (int j = 1; j < nj; j++)
    for (int i = 2; i < ni; i++) slope[j * ni + i] = face[j * ni + i] * face[j * ni + i - 1];
  if (timing && nj > 3) lap(1);
  for (int j = 1; j < nj; j++)
    for (int i = 2; i < ni - 1; i++) out[j * ni + i] += slope[j * ni + i + 1] - slope[j * ni + i];
}

#pragma stencil kernel scratch(flux)
void both_ways(int nj, int ni, const double* u, double* flux, double* out) {
  for (int j = 0; j < nj; j++)
    for (int i = 1; i < ni; i++) flux[j * (ni + 1) + i] = u[j * ni + i] - u[j * ni + i - 1];
  for (int j = 0; j < nj; j++)
    for (int i = 1; i < ni - 1; i++) out[j * ni + i] += flux[j * (ni + 1) + i + 1] - flux[j * (ni + 1) + i];
  for (int j = 1; j < nj; j++)
    for (int i = 0; i < ni; i++) flux[j * ni + i] = u[j * ni + i] - u[(j - 1) * ni + i];
  for (int j = 1; j < nj - 1; j++)
    for (int i = 0; i < ni; i++) out[j * ni + i] += flux[(j + 1) * ni + i] - flux[j * ni + i];
}

int main(void) {
  FOR_EACH_SHAPE {
    double *u = field(n, 1), *out = field(n, 2), *a = field(n + nk * nj, 3), *b = field(n, 4);
    for (int call = 0; call < 4; ++call) {
      timing = call / 2;
      advance(call % 2, nk * nj, ni, u, a, b, out);
    }
    both_ways(nk * nj, ni, u, a, out);
    SHOW(out, n);
  }
}
