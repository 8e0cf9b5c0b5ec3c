// A land mask around a column solver must not keep its work array shared. A mask on the stores
// alone must, as a column then reads what the one before it left.
// expect: parallel host
// explain-not: gam is stored whole
// explain: kept[k - 1] (line 31) may read a value from before
#include <vector>

#include "case.h"

#pragma stencil kernel
void solve(int nk, int nj, int ni, const double* depth, double* c) {
  std::vector<double> gam(nk);
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      if (depth[j * ni + i] < 0.8) continue;
      for (int k = 0; k < nk; ++k) {
        double diagonal = 2 + c[(k * nj + j) * ni + i];
        if (k > 0) diagonal -= gam[k - 1];
        gam[k] = 1 / diagonal;
      }
      for (int k = nk - 2; k >= 0; --k) c[(k * nj + j) * ni + i] += gam[k] * c[((k + 1) * nj + j) * ni + i];
    }
}

#pragma stencil kernel
void carry(int nk, int columns, double* c) {
  std::vector<double> kept(nk);
  for (int n = 0; n < columns; ++n)
    for (int k = 0; k < nk; ++k) {
      if (c[k * columns + n] > 1) kept[k] = c[k * columns + n];
      if (k > 0) c[k * columns + n] += kept[k - 1];
    }
}

int main() {
  FOR_EACH_SHAPE {
    double* c = field(n, 2);
    solve(nk, nj, ni, field(nj * ni, 1), c);
    SHOW(c, n);
    carry(nk, nj * ni, c);
    SHOW(c, n);
  }
}
