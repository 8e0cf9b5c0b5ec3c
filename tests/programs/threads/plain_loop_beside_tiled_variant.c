// A plain nest gets threads beside a hand-tiled one with a run-time tile size.
// expect: parallel
// cuda: sequential
#include "case.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))

#pragma stencil kernel
void apply(int nj, int ni, int tile, const double* in, double* out) {
  if (tile == 0) {
    for (int j = 1; j < nj; j++)
      for (int i = 0; i < ni; i++) out[j * ni + i] += in[(j - 1) * ni + i];
  } else {
    for (int first = 0; first < ni; first += tile)
      for (int j = 1; j < nj; j++)
        for (int i = first; i < LESSER(ni, first + tile); i++) out[j * ni + i] += in[(j - 1) * ni + i];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *in = field(n, 1), *out = field(n, 2);
    apply(nk * nj, ni, 0, in, out), apply(nk * nj, ni, 16, in, out);
    SHOW(out, n);
  }
}
