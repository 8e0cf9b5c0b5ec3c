// Hints that only one compiler sees, and a size that is read only by a type.
#include "case.h"

#if defined(__GNUC__) && !defined(__clang__)
#define IVDEP _Pragma("GCC ivdep")
#else
#define IVDEP
#endif
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(n) PRAGMA(GCC unroll n)

#pragma stencil kernel
double hints(int n, double* a) {
  int width = 1;
  IVDEP
  for (int i = 0; i < n; i++) {
    UNROLL(2) for (int s = 0; s < 2; s++) a[i] += s + 0.5;
    width = i % 3 + 1;
  }
  double(*rows)[width] = (void*)a;
  printf("between\n");
  UNROLL(4)
  for (int i = 0; i < n; i++) a[i] *= 2;
  printf("between\n");
#ifdef __clang__
#pragma clang loop vectorize(enable)
#else
#pragma GCC ivdep
#endif
  for (int i = 0; i < n; i++) a[i] -= 1;
  return sizeof *rows;
}

int main(void) {
  FOR_EACH_SHAPE {
    double* a = field(n, 1);
    printf("%a\n", hints(n, a));
    SHOW(a, n);
  }
}
