// An OpenMP loop with a check that ends the program keeps its threads though it gathers, and runs
// in lanes. The last call fails the check.
// expect: parallel
// expect: host
// explain: the i loop runs in the lanes of explicit vectors
// output: stencil_exit_later(
#include <math.h>

#include "case.h"

#pragma stencil kernel
void rates(int n, const int* cell, const double* heat, const double* volume, double* out) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    if (volume[i] <= 0) {
      puts("a cell has no volume");
      exit(0);
    }
    out[i] = exp(-heat[cell[i]] / volume[i]) + log(volume[i]);
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *heat = field(n, 1), *volume = field(n, 2), *out = field(n, 3);
    int* cell = malloc((n + 1) * sizeof *cell);
    for (int i = 0; i < n; ++i) cell[i] = n - 1 - i;
    if (s_ == shape_count - 1) volume[n - 2] = -1;
    rates(n, cell, heat, volume, out);
    SHOW(out, n);
    free(heat), free(volume), free(out), free(cell);
  }
  puts("the check was missed");
}
