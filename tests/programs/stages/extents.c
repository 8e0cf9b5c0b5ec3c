// Work arrays that are too costly to recompute, and so are temporaries with extents.
// expect: parallel
// gridtools: explain lap is ij_cached
// gridtools: explain flx is ij_cached
// gridtools: explain the nests that share smooth stay separate runs
// gridtools: output .stage_with_extent(
#include <math.h>

#include "case.h"

#pragma stencil kernel scratch(lap, flx)
static void diffuse(int nk, int nj, int ni, double in[nk][nj][ni], double lap[nk][nj][ni],
                    double flx[nk][nj][ni], double out[nk][nj][ni]) {
  for (int k = 0; k < nk; k++)
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++)
        lap[k][j][i] = exp(4 * in[k][j][i] - in[k][j][i + 1] - in[k][j][i - 1] - in[k][j + 1][i] -
                           in[k][j - 1][i]);
  for (int k = 0; k < nk; k++)
    for (int j = 1; j < nj - 2; j++)
      for (int i = 1; i < ni - 2; i++)
        flx[k][j][i] = tanh(lap[k][j][i + 1] - lap[k][j + 1][i]);
  for (int k = 0; k < nk; k++)
    for (int j = 2; j < nj - 2; j++)
      for (int i = 2; i < ni - 2; i++)
        out[k][j][i] = in[k][j][i] + flx[k][j][i] - flx[k][j - 1][i - 1];
}

// A temporary that is read at other levels, and only within the range where it is stored.
#pragma stencil kernel scratch(root)
static void edges(int nk, int nj, int ni, double in[nk][nj][ni], double root[nk][nj][ni],
                  double out[nk][nj][ni]) {
  for (int k = 0; k < nk; k++)
    for (int j = 0; j < nj; j++)
      for (int i = 0; i < ni; i++) root[k][j][i] = cbrt(in[k][j][i]);
  for (int k = 1; k < nk; k++)
    for (int j = 0; j < nj; j++)
      for (int i = 0; i < ni; i++)
        out[k][j][i] = root[k - 1][j][i] + (i > 0 ? root[k][j][i - 1] : 0) +
                       (j < nj - 1 ? root[k][j + 1][i] : 0);
}

// The input is overwritten, so no block may compute its neighbours' points.
#pragma stencil kernel scratch(smooth)
static void in_place(int nk, int nj, int ni, double a[nk][nj][ni], double smooth[nk][nj][ni]) {
  for (int k = 0; k < nk; k++)
    for (int j = 0; j < nj; j++)
      for (int i = 0; i < ni; i++) smooth[k][j][i] = log(1 + a[k][j][i]);
  for (int k = 0; k < nk; k++)
    for (int j = 1; j < nj; j++)
      for (int i = 1; i < ni; i++) a[k][j][i] = smooth[k][j - 1][i] + smooth[k][j][i - 1];
}

// The first stage is extended for one of its two arrays, and the second updates the other.
#pragma stencil kernel scratch(wide, narrow)
static void uneven(int nk, int nj, int ni, double in[nk][nj][ni], double wide[nk][nj][ni],
                   double narrow[nk][nj][ni], double out[nk][nj][ni]) {
  for (int k = 0; k < nk; k++)
    for (int j = 0; j < nj; j++)
      for (int i = 0; i < ni; i++) {
        wide[k][j][i] = sin(in[k][j][i]);
        narrow[k][j][i] = cos(in[k][j][i]);
      }
  for (int j = 0; j < nj; j++)
    for (int i = 1; i < ni - 1; i++)
      for (int k = 1; k < nk; k++) narrow[k][j][i] += narrow[k - 1][j][i] * in[k][j][i + 1];
  for (int k = 0; k < nk; k++)
    for (int j = 0; j < nj; j++)
      for (int i = 1; i < ni - 1; i++)
        out[k][j][i] = narrow[k][j][i] + wide[k][j][i - 1] - wide[k][j][i + 1];
}

int main(void) {
  static const int shapes[][3] = {{0, 0, 0}, {1, 1, 1}, {2, 3, 4}, {3, 5, 5}, {4, 21, 70}};
  for (int s = 0; s < 5; s++) {
    const int nk = shapes[s][0], nj = shapes[s][1], ni = shapes[s][2], n = nk * nj * ni;
    void *in = field(n, 1), *one = field(n, 2), *two = field(n, 3);
    double* out = field(n, 4);
    diffuse(nk, nj, ni, in, one, two, (void*)out);
    SHOW(out, n);
    edges(nk, nj, ni, in, one, (void*)out);
    SHOW(out, n);
    in_place(nk, nj, ni, (void*)out, one);
    SHOW(out, n);
    uneven(nk, nj, ni, in, one, two, (void*)out);
    SHOW(out, n);
  }
}
