// Blocks of 5 by 5 that are written out element by element, as generated solvers have them, are private.
// expect: parallel
#include "case.h"

#define ROW(F, a) F(a, 0) F(a, 1) F(a, 2) F(a, 3) F(a, 4)
#define BLOCK(F) ROW(F, 0) ROW(F, 1) ROW(F, 2) ROW(F, 3) ROW(F, 4)
#define FILL(a, b) conv[i][a][b] = u[j][i][a] * u[j][i][b], visc[i][a][b] = u[j][i][a] - u[j][i][b];
#define BAND(a, b)                                                  \
  band[i][0][a][b] = -0.01 * conv[i - 1][a][b] - visc[i - 1][a][b]; \
  band[i][1][a][b] = (a == b) * 9 + visc[i][a][b];                  \
  band[i][2][a][b] = 0.01 * conv[i + 1][a][b] - visc[i + 1][a][b];
#define TERM(a, b, c) band[i][0][a][c] * band[i - 1][2][c][b]
#define UPDATE(a, b) band[i][1][a][b] -= TERM(a, b, 0) + TERM(a, b, 1) + TERM(a, b, 2) + TERM(a, b, 3) + TERM(a, b, 4);
#define SCALE(a, b) band[i][2][a][b] /= band[i][1][a][a], x[j][i][a] -= 0.01 * band[i][2][a][b] * x[j][i - 1][b];
#define CLEAR(a, b) band[0][2][a][b] = 0;

static double conv[520][5][5], visc[520][5][5], band[520][3][5][5];

#pragma stencil kernel scratch(conv, visc, band)
void lines(int nj, int ni, double u[nj][ni][5], double x[nj][ni][5]) {
  for (int j = 0; j < nj; j++) {
    for (int i = 0; i < ni; i++) { BLOCK(FILL) }
    BLOCK(CLEAR)
    for (int i = 1; i < ni - 1; i++) { BLOCK(BAND) }
    for (int i = 1; i < ni - 1; i++) { BLOCK(UPDATE) BLOCK(SCALE) }
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *u = field(5 * nj * ni, 1), *x = field(5 * nj * ni, 2);
    lines(nj, ni, (void*)u, (void*)x);
    SHOW(x, 5 * nj * ni);
  }
}
