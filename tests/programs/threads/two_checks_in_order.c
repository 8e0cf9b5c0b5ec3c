// Of two checks that end the program, the one that fails in the earlier iteration counts, so their
// loop gets no lanes.
// expect: host
// explain: a later lane could end the program in another way first
#include <math.h>

#include "case.h"

#pragma stencil kernel
void grow(int n, const double* size, double* out) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    if (size[i] < 0) {
      puts("negative");
      exit(3);
    }
    const double order = log(size[i]);
    if (order > 5) {
      puts("large");
      exit(0);
    }
    out[i] = exp(order / 3) + order;
  }
}

int main(void) {
  double *size = field(1000, 1), *out = field(1000, 2);
  size[0] = 1000, size[1] = -1;
  grow(1000, size, out);
  return 1;
}
