// An index or a pointer that steps along with a loop reaches what it does in the source.
// expect: parallel
// explain: the along loop is vectorised
// explain: the bumped loop is vectorised
// explain: the back loop is vectorised
// explain-not: a may overlap b
#include <stddef.h>

#include "case.h"

#pragma stencil kernel
void index_beside_counter(int nj, int ni, const double* a, double* b) {
  for (int j = 0; j < nj; ++j) {
    int c = j * ni + 1;
    for (int along = 1; along < ni; ++along, ++c) {
      if (a[c] < 0.6) continue;
      b[c] = a[c] - a[c - 1];
    }
  }
}

#pragma stencil kernel
void pointers(int nj, int ni, const double* a, double* b) {
  for (int j = 0; j < nj; ++j) {
    const double* from = a + j * ni;
    double* to = &b[j * ni];
    for (int bumped = 0; bumped < ni; ++bumped) *to++ += 2 * *from++;
    // They go on from where they are, also after an empty loop.
    for (int i = 3; i < ni; ++i) *--to *= *--from;
    if (ni > 0) to[-1] -= from[-1];
  }
}

#pragma stencil kernel
void backwards(int nj, int ni, const double* a, double* b) {
  for (int j = 0; j < nj; ++j) {
    int c = j * ni;
    for (int back = ni - 1; back >= 0; --back) b[j * ni + back] += a[c++];
  }
}

static void pairs(const double* from, double* to, int count) {
  for (int pair = 0; pair < count; ++pair) {
    const double first = *from++;
    const double* const second = from++;
    *to++ = first + *second;
    *to++ = first - *second;
  }
}

#pragma stencil kernel
void through_a_helper(int nj, int ni, const double* a, double* b) {
  for (int j = 0; j < nj; ++j) pairs(a + j * ni, b + j * ni, ni / 2);
}

#pragma stencil kernel
void columns(int nj, int ni, const double* a, double* b) {
  for (int i = 0; i < ni; ++i) {
    size_t c = i;
    double sum = 0;
    for (int j = 0; j < nj; j++, c += ni) b[c] = sum = sum / 2 + a[c];
  }
}

// The index fits an int, though its step times the counter does not.
#pragma stencil kernel
void far_from_zero(int nj, int ni, const double* a, double* b) {
  const int first = 1000000000 + nj;
  for (int j = 0; j < nj; ++j) {
    int c = j * ni, count = -2000000000 + j;
    for (int i = first; i < first + ni / 30; ++i) {
      b[c] = a[c] + count;
      c += 3;
      count += 200000000;
    }
  }
}

// The steps depend on data, or the whole nest shares the index, which is used afterwards.
#pragma stencil kernel
void uneven(int nj, int ni, const double* a, double* b) {
  for (int j = 0; j < nj; ++j) {
    double* to = b + j * ni;
    for (int i = 0; i < ni; ++i)
      if (a[j * ni + i] > 1) *to++ = i;
  }
  int c = 0;
  for (int j = 0; j < nj; ++j)
    for (int i = 2; i < ni; ++i) b[c++] += j;
  printf("%d\n", c);
}

int main() {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *b = field(n, 2);
    void (*const kernels[])(int, int, const double*, double*) = {
        index_beside_counter, pointers, backwards, through_a_helper, columns, far_from_zero, uneven};
    for (const auto kernel : kernels) {
      kernel(nk * nj, ni, a, b);
      SHOW(b, n);
    }
    free(a), free(b);
  }
}
