// A loop over directions is written out, and a red-black sweep and a 3-D update keep their bits.
// expect: parallel
// explain: the dir loop is written out, once for each direction
// explain: the i loop is vectorised where there is AVX-512
// output: stencil_finish_lines
// build-flags: -DSTENCIL_CACHE_BYTES=4096
#include "case.h"

#define AT(k, j, i) (((k) * nj + (j)) * ni + (i))

#pragma stencil kernel
void diverge(int nk, int nj, int ni, const double* q, double* flux, double* out) {
  for (int dir = 0; dir < 3; ++dir) {
    const int di = dir == 0, dj = dir == 1, dk = dir == 2;
    for (int k = 1; k < nk - 1 + dk; ++k)
      for (int j = 1; j < nj - 1 + dj; ++j)
        for (int i = 1; i < ni - 1 + di; ++i)
          flux[AT(k, j, i)] = q[AT(k, j, i)] * q[AT(k - dk, j - dj, i - di)];
    for (int k = 1; k < nk - 1; ++k)
      for (int j = 1; j < nj - 1; ++j)
        for (int i = 1; i < ni - 1; ++i)
          out[AT(k, j, i)] -= (dir + 1) * (flux[AT(k + dk, j + dj, i + di)] - flux[AT(k, j, i)]);
  }
}

#pragma stencil kernel
void relax(int nk, int nj, int ni, int colour, double* p) {
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 1 + (k + colour) % 2; i < ni - 1; i += 2)
        p[AT(k, j, i)] = 0.25 * (p[AT(k, j, i - 1)] + p[AT(k, j, i + 1)] + p[AT(k - 1, j, i)] +
                                 p[AT(k + 1, j, i)]);
}

#pragma stencil kernel
void advance(int nk, int nj, int ni, const double* from, const double* tend, double* to) {
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 1; i < ni - 1; ++i) to[AT(k, j, i)] = from[AT(k, j, i)] + 0.1 * tend[AT(k, j, i)];
}

int main(void) {
  FOR_EACH_SHAPE {
    double *q = field(n, 1), *flux = field(n, 2), *out = field(n, 3);
    diverge(nk, nj, ni, q, flux, out);
    SHOW(flux, n);
    for (int colour = 0; colour < 2; ++colour) relax(nk, nj, ni, colour, out);
    advance(nk, nj, ni, q, out, flux);
    SHOW(flux, n);
    free(q), free(flux), free(out);
  }
}
