// Types that have no vectors are stored lane by lane, also from every arm of a branch.
// expect: parallel
#include <math.h>

#include "case.h"

#pragma stencil kernel
void wet_or_dry(int n, const double* a, double* out, unsigned char* wet, short* level) {
  for (int i = 0; i < n; ++i) {
    if (a[i] > 1) {
      out[i] = exp(a[i]);
      wet[i] = 1;
      level[i] = 300;
    } else {
      out[i] = log(a[i]);
      wet[i] = 0;
      level[i] = -2;
    }
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *out = field(n, 2);
    unsigned char* wet = malloc(n);
    short* level = malloc(n * sizeof *level);
    wet_or_dry(n, a, out, wet, level);
    SHOW(out, n), SHOW(wet, n), SHOW(level, n);
    free(a), free(out), free(wet), free(level);
  }
}
