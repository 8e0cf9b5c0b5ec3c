// Fills and copies of rows and of whole arrays are maps, inside the loops around them.
// explain: the j loop is shared among threads
// cuda: refused pointers that a GPU cannot follow
#include <algorithm>
#include <cstring>
#include <vector>

#include "case.h"

static double cube[3][40][50], twin[3][40][50];

#pragma stencil kernel
void whole(double value) {
  std::memset(cube, 0, sizeof cube);
  for (int k = 0; k < 3; ++k) {
    for (int i = 0; i < 50; ++i) cube[k][k][i] = value + i;
    std::memcpy(twin[k], cube[k], sizeof cube[k]);
  }
}

#pragma stencil kernel
void rows(int nj, int ni, std::vector<double>& b, int* mask, double** table) {
  for (int j = 0; j < nj; ++j) {
    std::fill(b.begin() + j * ni, b.begin() + (j + 1) * ni - 1, 1.5);
    std::memset(mask + j * ni, -1, ni * sizeof(int));
    std::memset(table[j], 0, (ni - 1) * sizeof(double));
    for (int i = 0; i < ni; i += 2) table[j][i] += b[j * ni + i] * mask[j * ni + i];
  }
}

int main() {
  whole(0.5);
  SHOW(twin, 3);
  for (const int nj : {0, 1, 700}) {
    const int ni = 33, n = nj * ni;
    double* values = field(n, 1);
    std::vector<double> b(values, values + n);
    std::vector<int> mask(n, 7);
    std::vector<double*> table;
    for (int j = 0; j < nj; ++j) table.push_back(values + j * ni);
    rows(nj, ni, b, mask.data(), table.data());
    SHOW(values, n);
    SHOW(b.data(), n);
  }
}
