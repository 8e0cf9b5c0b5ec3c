// A branch whose loops compute fields is not taken for a report that is switched off, though it
// also frees memory. Its nest and the one before it are tuned when the setting is on.
// expect: parallel
// output-not: stencil_original_if(&entry, smooths
#include "case.h"

#pragma stencil kernel
void step(int n, int smooths, const double* a, double* spare, double* out) {
  for (int i = 0; i < n; ++i) out[i] = 2 * a[i];
  if (smooths) {
    for (int i = 1; i < n; ++i) out[i] += spare[i] - spare[i - 1];
    free(spare);
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *out = field(n, 2);
    step(n, 1, a, field(n, 3), out);
    SHOW(out, n);
    free(a), free(out);
  }
}
