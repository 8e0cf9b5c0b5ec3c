// A nest that reads the temporary which it stores must keep it, though later nests recompute it.
// explain: square is computed where it is used
// explain: square becomes a scalar
#include <stdio.h>

#pragma stencil kernel scratch(square)
void spread(int n, const double* a, double* square, double* plus, double* out) {
  for (int i = 0; i < n; ++i) {
    square[i] = a[i] * a[i];
    plus[i] = square[i] + 1;
  }
  for (int i = 1; i < n - 1; ++i) out[i] = square[i - 1] + square[i + 1];
}

#pragma stencil kernel
int count_large(int n, const double* a, double* out) {
  double twice[64];
  int large = 0;
  for (int i = 0; i < n; ++i) {
    twice[i] = 2 * a[i];
    if (twice[i] > 20) ++large;
  }
  for (int i = 1; i < n; ++i) out[i] = twice[i] - twice[i - 1];
  return large;
}

int main(void) {
  enum { N = 40 };
  double a[N], square[N] = {0}, plus[N] = {0}, out[N] = {0}, steps[N] = {0};
  for (int i = 0; i < N; ++i) a[i] = 0.7 * i;
  spread(N, a, square, plus, out);
  printf("%d\n", count_large(N, a, steps));
  for (int i = 0; i < N; ++i) printf("%a %a %a\n", plus[i], out[i], steps[i]);
}
