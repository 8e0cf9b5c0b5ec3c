// A directive promises no more than OpenMP says. Each of these loops has iterations that meet, and
// is right as written.
#include "case.h"

#pragma stencil kernel
void forward(int n, double* a, const int* next) {
#pragma omp simd
  for (int i = 0; i < n - 1; ++i) a[i] = a[next[i]] + 1;
}

#pragma stencil kernel
void alone(int n, double* a, const int* group) {
#pragma omp parallel for num_threads(1)
  for (int i = 0; i < n; ++i) a[group[i] % 8] = a[group[i] % 8] * 0.5 + i;
}

#pragma stencil kernel
void in_chunks(int n, double* a, const int* group) {
#pragma omp parallel for schedule(static, 8)
  for (int i = 0; i < n; ++i) a[group[i]] = a[group[i]] * 0.5 + i;
}

int main(void) {
  FOR_EACH_SHAPE {
    double* a = field(n, 1);
    int* index = (int*)calloc(n, sizeof(int));
    for (int i = 0; i < n; ++i) index[i] = i + 1;
    forward(n, a, index);
    for (int i = 0; i < n; ++i) index[i] = i / 8;
    alone(n, a, index);
    in_chunks(n, a, index);
    SHOW(a, n);
  }
}
