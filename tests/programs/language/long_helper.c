// A long helper takes one point's slices, of the caller's arrays and of work arrays.
// expect: parallel

// output: work[4] -=
#include "case.h"

static void relax(double m[5][5], double x[5], double scale) {
  x[0] -= m[0][0] * x[0] * scale;
  x[0] -= m[0][1] * x[1] * scale;
  x[0] -= m[0][2] * x[2] * scale;
  x[0] -= m[0][3] * x[3] * scale;
  x[0] -= m[0][4] * x[4] * scale;
  x[1] -= m[1][0] * x[0] * scale;
  x[1] -= m[1][1] * x[1] * scale;
  x[1] -= m[1][2] * x[2] * scale;
  x[1] -= m[1][3] * x[3] * scale;
  x[1] -= m[1][4] * x[4] * scale;
  x[2] -= m[2][0] * x[0] * scale;
  x[2] -= m[2][1] * x[1] * scale;
  x[2] -= m[2][2] * x[2] * scale;
  x[2] -= m[2][3] * x[3] * scale;
  x[2] -= m[2][4] * x[4] * scale;
  x[3] -= m[3][0] * x[0] * scale;
  x[3] -= m[3][1] * x[1] * scale;
  x[3] -= m[3][2] * x[2] * scale;
  x[3] -= m[3][3] * x[3] * scale;
  x[3] -= m[3][4] * x[4] * scale;
  x[4] -= m[4][0] * x[0] * scale;
  x[4] -= m[4][1] * x[1] * scale;
  x[4] -= m[4][2] * x[2] * scale;
  x[4] -= m[4][3] * x[3] * scale;
  x[4] -= m[4][4] * x[4] * scale;
}

#pragma stencil kernel
void every_point(int nj, int ni, double blocks[nj][ni][5][5], double values[nj][ni][5]) {
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) relax(blocks[j][i], values[j][i], j * 0.01);
}

#pragma stencil kernel
void every_item(int count, double blocks[1][1][5][5], double* flat) {
  for (int n = 0; n < count; n++) relax(blocks[0][0], flat + n * 5, 0.02);
}

#pragma stencil kernel
void through_work(int count, double block[5][5], double* flat) {
  double work[5];
  for (int n = 0; n < count; n++) {
    for (int m = 0; m < 5; m++) work[m] = flat[n] + m;
    relax(block, work, 0.03);
    flat[n] = work[4];
  }
}

int main(void) {
  for (int nj = 1; nj < 200; nj *= 7) {
    const int ni = 61, n = nj * ni;
    double *blocks = field(25 * n, 1), *values = field(5 * n, 2);
    every_point(nj, ni, (void*)blocks, (void*)values);
    every_item(n, (void*)blocks, values);
    through_work(n, (void*)blocks, values);
    SHOW(values, 5 * n);
  }
}
