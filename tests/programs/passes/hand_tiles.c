// Tiles that the source cuts by hand are joined, whichever way it counts them. Those that leave
// gaps, transpose or depend on each other stay.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0
// explain: the tiles of the jj loop are joined
// explain: the tiles of the tj loop are joined
// explain: the tiles of the far loop are joined
// explain: the tiles of the whole loop are joined
// explain: the tiles of the band loop are joined
// explain: the tiles of the across loop stay: the nest transposes
// explain: the tiles of the ii loop stay: the store to a
// explain-not: the tiles of the gap loop
#include "case.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
enum { edge = 4 };

#pragma stencil kernel
void by_origin(int nj, int ni, int size, double a[nj][ni], double b[nj][ni]) {
  for (int jj = 1; jj <= nj - 2; jj += size)
    for (int ii = 1; ii < ni - 1; ii += 8)
      for (int j = jj; j <= MIN(nj - 2, jj + size - 1); ++j)
        for (int i = ii; i < MIN(ii + 8, ni - 1); ++i) b[j][i] = a[j - 1][i] - a[j + 1][i + 1];
}

#pragma stencil kernel
void by_number(int nj, int ni, int rows, int columns, int last_rows, int last_columns,
               double a[nj][ni], double b[nj][ni]) {
  for (int tj = 0; tj < rows; ++tj)
    for (int ti = 0; ti < columns; ++ti) {
      int high = edge, wide = edge;
      if (tj == rows - 1 && last_rows != 0) high = last_rows;
      if (ti == columns - 1 && last_columns != 0) wide = last_columns;
      for (int x = 0; x < wide; ++x)
        for (int y = 0; y < high; ++y) {
          const int i = ti * edge + x, j = tj * edge + y;
          b[j][i] += a[j][i] * j + i;
        }
    }
}

#pragma stencil kernel
void within_tiles(int nj, int ni, double a[nj][ni], double b[nj][ni]) {
  for (int far = 0; far < ni; far += 64)
    for (int j = 0; j < nj; ++j)
      for (int near = far; near < MIN(far + 64, ni); near += 16)
        for (int i = near; i < MIN(near + 16, ni); ++i) b[j][i] *= a[j][i];
}

// The last tile is whole too, and so ends past the bound.
#pragma stencil kernel
void whole_tiles(int n, const double* a, double* b) {
  for (int whole = 0; whole < n; whole += 4)
    for (int i = whole; i < whole + 4; ++i) b[i] += a[i];
}

#pragma stencil kernel
void strided(int nj, int ni, int stride, double a[nj][ni], double b[nj][ni]) {
  for (int band = 0; band < nj; band += 4)
    for (int j = band; j < MIN(band + 4, nj); ++j)
      for (int i = 0; i < ni; i += stride) b[j][i] += a[j][i];
}

#pragma stencil kernel
void with_gaps(int nj, int ni, double a[nj][ni], double b[nj][ni]) {
  for (int gap = 0; gap < ni; gap += 8)
    for (int j = 0; j < nj; ++j)
      for (int i = gap; i < MIN(gap + 7, ni); ++i) b[j][i] -= a[j][i];
}

#pragma stencil kernel
void transposed(int nj, int ni, double a[nj][ni], double b[ni][nj]) {
  for (int across = 0; across < nj; across += 16)
    for (int ii = 0; ii < ni; ii += 16)
      for (int j = across; j < MIN(across + 16, nj); ++j)
        for (int i = ii; i < MIN(ii + 16, ni); ++i) b[i][j] += a[j][i];
}

// Row by row, this would give other values.
#pragma stencil kernel
void in_place(int nj, int ni, double a[nj][ni]) {
  for (int ii = 0; ii < ni - 1; ii += 8)
    for (int j = 1; j < nj; ++j)
      for (int i = ii; i < MIN(ii + 8, ni - 1); ++i) a[j][i] = 0.5 * (a[j][i] + a[j - 1][i + 1]);
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *a = field(n, 1), *b = field(n, 2);
    for (int size = 1; size < 12; size += 5) by_origin(nj, ni, size, (void*)a, (void*)b);
    SHOW(b, n);
    const int rows = (nj + edge - 1) / edge, columns = (ni + edge - 1) / edge;
    by_number(nj, ni, rows, columns, nj % edge, ni % edge, (void*)a, (void*)b);
    SHOW(b, n);
    by_number(nj, ni, rows, columns, -1, -3, (void*)a, (void*)b);
    by_number(nj, ni, 0, columns, 1, 1, (void*)a, (void*)b);
    SHOW(b, n);
    within_tiles(nj, ni, (void*)a, (void*)b);
    whole_tiles(n - 3, a, b);
    strided(nj, ni, 3, (void*)a, (void*)b);
    with_gaps(nj, ni, (void*)a, (void*)b);
    transposed(nj, ni, (void*)a, (void*)b);
    in_place(nj, ni, (void*)b);
    SHOW(b, n);
    free(a), free(b);
  }
}
