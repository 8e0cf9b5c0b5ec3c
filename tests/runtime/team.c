// Calls two kernels; with an argument, from one thread of a team.
#include <omp.h>
#include <stdio.h>

#pragma stencil kernel
void first(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] += 1;
}

#pragma stencil kernel
void second(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] *= 2;
}

int main(int argc, char** argv) {
  static double a[1000];
  (void)argv;
#pragma omp parallel num_threads(2) if (argc > 1)
#pragma omp single
  {
    first(1000, a);
    second(1000, a);
    // The test puts its report here.
  }
  return a[999] != 2;
}
