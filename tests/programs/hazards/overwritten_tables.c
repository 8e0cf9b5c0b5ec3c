// A table's extremes hold only while nothing stores to it, and its rows may run into each other.
// expect: fallback
// expect: host
#include "case.h"

#pragma stencil kernel
void follow(int nj, int ni, const int* next, const int* from, int* to) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) to[j * ni + i] = from[j * ni + next[i]];
}

#pragma stencil kernel
void spread(int nj, int ni, const int* place, double* a) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) a[j * ni + place[i]] = 0.5 * a[j * ni + place[i]] + j;
}

int main(void) {
  enum { nj = 300, ni = 400 };
  static int from[nj * ni], to[nj * ni], place[ni];
  for (int n = 0; n < nj * ni; ++n) from[n] = (7 * n + 3) % ni, to[n] = n % 5;
  follow(nj, ni, to, from, to);
  SHOW(to, nj * ni);
  double* a = field((nj + 2) * ni, 1);
  for (int i = 0; i < ni; ++i) place[i] = 2 * i;
  spread(nj, ni, place, a);
  SHOW(a, (nj + 2) * ni);
  free(a);
}
