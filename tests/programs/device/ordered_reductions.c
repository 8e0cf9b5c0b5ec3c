// Every spelling of a minimum and a maximum, over zeros of both signs and NaNs at every distance
// that a warp, a block or a second round of blocks could mix up; and the integer reductions.
// expect: parallel
// cuda: explain reduced by warps, in order
#include <math.h>

#include "case.h"

#pragma stencil kernel
void extremes(int nj, int ni, const double* a, double* results) {
  double keeps = 9, keeps_last = 9, takes = 9, takes_first = 9, greatest = -9, ignores = NAN;
  for (int j = 0; j < nj; j++)
    for (int i = 0; i < ni; i++) {
      const double x = a[j * ni + i];
      if (x < keeps) keeps = x;
      if (x <= keeps_last) keeps_last = x;
      takes = takes < x ? takes : x;
      takes_first = takes_first <= x ? takes_first : x;
      greatest = greatest > -x ? greatest : -x;
      if (i % 3) ignores = fmin(ignores, x + 1);
    }
  results[0] = keeps;
  results[1] = keeps_last;
  results[2] = takes;
  results[3] = takes_first;
  results[4] = greatest;
  results[5] = ignores;
}

#pragma stencil kernel
void integers(int nj, int ni, const double* a, long* total, short* least, unsigned char* mixed) {
  unsigned product = 1;
  for (int j = nj - 1; j >= 0; j -= 2)
    for (int i = 0; i < ni; i++) {
      const int x = a[j * ni + i] > 0.6 ? (int)(a[j * ni + i] * 1000) - 900 : 1;
      *total += x;
      if ((short)x < *least) *least = (short)x;
      *mixed ^= x;
      product *= x | 1;
    }
  *total += product;
}

// The inner loop is parallel on its own, and its length varies.
#pragma stencil kernel
int diagonal(int n, const double* a, double* b) {
  int count = 0;
  for (int j = 0; j < n; j++)
    for (int i = 0; i <= j; i++) {
      b[j * n + i] = 2 * a[j * n + i];
      if (i == j) count += a[j * n + i] > 1;
    }
  return count;
}

int main(void) {
  double* lower = field(50 * 50, 2);
  printf("%d\n", diagonal(50, field(50 * 50, 1), lower));
  SHOW(lower, 50 * 50);
  static const int shapes[][2] = {{0, 5}, {1, 1}, {3, 33}, {2, 600}, {2100, 3}};
  for (int s = 0; s < 5; s++) {
    const int nj = shapes[s][0], ni = shapes[s][1], n = nj * ni;
    for (int trial = 1; trial <= 6; trial++) {
      double *a = field(n, trial), results[6];
      for (int mark = 1; n > 0 && mark <= 4; mark++)
        a[(long)(a[mark % n] > 0.5 ? trial * 7919 : 3) * mark * mark * mark % n] =
            mark == trial ? NAN : (mark + trial) % 2 ? 0.0 : -0.0;
      extremes(nj, ni, a, results);
      for (int r = 0; r < 6; r++) isnan(results[r]) ? printf("nan ") : printf("%a ", results[r]);
      long total = -3;
      short least = 50;
      unsigned char mixed = 1;
      integers(nj, ni, a, &total, &least, &mixed);
      printf("%ld %d %d\n", total, least, mixed);
    }
  }
}
