// A helper that sets the number of threads in each step is translated with its time loop.
// expect: host
#include "case.h"

#ifdef _OPENMP
#include <omp.h>
#else
static void omp_set_num_threads(int count) { (void)count; }
#endif

static void step(int n, const double* in, double* out) {
  omp_set_num_threads(2);
#pragma omp parallel for
  for (int i = 1; i < n; ++i) out[i] = 0.5 * (in[i] + in[i - 1]);
}

#pragma stencil kernel
void run(int n, double* a, double* b) {
  for (int t = 0; t < 4; ++t) {
    step(n, a, b);
    double* old = a;
    a = b, b = old;
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double* a = field(n, 1);
    run(n, a, field(n, 2));
    SHOW(a, n);
  }
}
