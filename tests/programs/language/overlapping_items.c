// expect: fallback
// Rows and items that overlap must be found on entry.
// cuda: refused pointers that a GPU cannot follow
#include "case.h"

typedef struct {
  double x, y;
} Point;

#pragma stencil kernel
void add(int nj, int ni, const double* bias, double** in, double** out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j][i] = 0.5 * out[j][i] + 0.25 * in[j][i] + 0.125 * bias[i];
}

#pragma stencil kernel
void move(int n, const Point* from, Point* to) {
  for (int i = 0; i < n; ++i) to[i].x = 0.5 * from[i].x + 0.25 * from[i].y;
}

#pragma stencil kernel
void along(int n, Point (*rows)[4], const double* first) {
  for (int i = 0; i < n; ++i) rows[i][3].x = 0.5 * first[0] + i;
}

enum { nj = 400, ni = 600, n = (nj + 1) * ni };

int main(void) {
  static double *in[nj], *out[nj];
  double* other = field(n, 2);
  for (int way = 0; way < 6; ++way) {
    double* block = field(n, 1);
    for (int j = 0; j < nj; ++j) {
      in[j] = other + j * ni;
      out[j] = block + j * ni;
      if (way == 0) out[j] = block + j % 7 * ni;
      if (way == 1) out[j] = block + j * (ni - 1);
      if (way == 2) in[j] = block + (nj - 1 - j) * ni;
      if (way == 3) in[j] = out[j], ++out[j];
    }
    if (way == 4) in[nj - 1] = out[nj / 2 - 1];
    add(nj, ni, way == 5 ? out[nj / 2 - 1] : other, in, out);
    SHOW(block, n);
    free(block);
  }
  move(n / 2 - 1, (Point*)other, (Point*)other + 1);
  SHOW(other, n);
  along(n / 8, (Point(*)[4])other, other + 6);
  SHOW(other, n);
  free(other);
}
