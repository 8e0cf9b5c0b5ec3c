// An index that two `omp for` loops each make private does not keep their team from being taken whole.
// expect: parallel
#include "case.h"

#pragma stencil kernel scratch(face)
void carry(int axis, int nj, int ni, const double* wind, double* q, double* face) {
  int j, i, from;
#pragma omp parallel
  {
    if (axis == 0) {
#pragma omp for private(i, from)
      for (j = 0; j < nj; j++)
        for (i = 1; i < ni; i++) {
          if (wind[j * ni + i] > 1.0) from = i - 1;
          else from = i;
          face[j * ni + i] = wind[j * ni + i] * q[j * ni + from];
        }
#pragma omp for private(i)
      for (j = 0; j < nj; j++)
        for (i = 1; i < ni - 1; i++) q[j * ni + i] -= 0.1 * (face[j * ni + i + 1] - face[j * ni + i]);
    } else {
#pragma omp for private(i, from)
      for (j = 1; j < nj; j++)
        for (i = 0; i < ni; i++) {
          if (wind[j * ni + i] > 1.0) from = j - 1;
          else from = j;
          face[j * ni + i] = wind[j * ni + i] * q[from * ni + i];
        }
#pragma omp for private(i)
      for (j = 1; j < nj - 1; j++)
        for (i = 0; i < ni; i++) q[j * ni + i] -= 0.1 * (face[(j + 1) * ni + i] - face[j * ni + i]);
    }
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *wind = field(n, 1), *q = field(n, 2), *face = field(n, 3);
    carry(0, nk * nj, ni, wind, q, face);
    carry(1, nk * nj, ni, wind, q, face);
    SHOW(q, n);
  }
}
