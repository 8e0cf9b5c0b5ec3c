// A load under a test that is the same all along a row gives its element, also where the compiler
// makes it a masked gather. The bodies are too long for a compiler to copy.
// output: stencil_in_each_lane
#include "case.h"

#define SQUARE(x) ((x) * (x) * 0.5f + 0.1f)
#define LONG(x) SQUARE(SQUARE(SQUARE(x)))

#pragma stencil kernel
void rows(int nj, int ni, const int* restrict wet, const int* restrict to, const float* restrict a,
          float* restrict b, float* restrict c) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      const int at = j * ni + i;
      c[at] = LONG(a[at]) + LONG(c[at] * 0.5f) + LONG(a[at] * c[at]) + LONG(a[at] - c[at]) +
              LONG(a[at] + c[at]) + LONG(a[at] / c[at]);
      if (wet[j]) b[at] = a[j * ni + to[i]];
    }
}

// The copies to the ghost rows are under a test on the tile.
#pragma stencil kernel
void torus(int steps, int nj, int ni, float* a, float* b) {
  if (nj < 3) return;
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < ni; ++i) a[i] = a[(nj - 2) * ni + i];
    for (int i = 0; i < ni; ++i) a[(nj - 1) * ni + i] = a[ni + i];
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) b[j * ni + i] = a[(j - 1) * ni + i] - a[(j + 1) * ni + i + 1];
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) a[j * ni + i] += 0.1f * b[j * ni + i];
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    const int count = nk * nj;
    int *wet = (int*)calloc(count, sizeof(int)), *to = (int*)calloc(ni, sizeof(int));
    float *a = (float*)calloc(n, sizeof(float)), *b = (float*)calloc(n, sizeof(float));
    float* c = (float*)calloc(n, sizeof(float));
    for (int j = 0; j < count; ++j) wet[j] = j % 3;
    for (int i = 0; i < ni; ++i) to[i] = ni - 1 - i;
    for (int p = 0; p < n; ++p) a[p] = 0.3f + p % 17 * 0.01f, c[p] = 0.5f + p % 5 * 0.1f;
    rows(count, ni, wet, to, a, b, c);
    SHOW(b, n), SHOW(c, n);
    torus(4, count, ni, a, b);
    SHOW(a, n), SHOW(b, n);
    free(wet), free(to), free(a), free(b), free(c);
  }
}
