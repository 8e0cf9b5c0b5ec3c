// The original code stores to the work array, and the tuned code does not. That tells them apart.
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_SIMD
#define SIMD _Pragma("omp simd")
#else
#define SIMD
#endif

#pragma stencil kernel scratch(work)
void squares(int steps, int n, double* a, double* work) {
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n; ++i) work[i] = a[i] * a[i];
    SIMD
    for (int i = 0; i < n; ++i) a[i] = work[i] - 2;
  }
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int steps = atoi(argv[1]), n = atoi(argv[2]), overlaps = atoi(argv[3]);
  double* a = calloc(2 * (size_t)n, sizeof *a);
  double* work = overlaps ? a + 1 : a + n;
  work[0] = 7;
  squares(steps, n, a, work);
  puts(work[0] == 7 ? "tuned" : "original");
  free(a);
}
