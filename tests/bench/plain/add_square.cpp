#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int n = sizes[0] * sizes[1];
  const double *a = fields[1], *b = fields[2];
  double *out = fields[0], *square = fields[3];
#pragma omp parallel for
  for (int i = 0; i < n; ++i) square[i] = b[i] * b[i];
#pragma omp parallel for
  for (int i = 0; i < n; ++i) out[i] = a[i] + square[i];
}
