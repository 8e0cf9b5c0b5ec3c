// Workers take the caller's flush-to-zero and rounding modes, even if these change between calls.
// expect: parallel
// cuda: fallback
#include <fenv.h>
#include <xmmintrin.h>

#include "case.h"

#pragma stencil kernel
__attribute__((noinline)) void damp(int n, double by, const double* a, double* out) {
  for (int i = 1; i < n - 1; ++i) out[i] = (a[i - 1] + a[i + 1]) * by;
}

int main(void) {
  const int n = 1000000;
  double *a = field(n, 1), *out = field(n, 2);
  damp(n, 0.1, a, out);  // Starts the threads.
  SHOW(out, n);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);  // As wave codes do before their time loop.
  damp(n, 1e-310, a, out);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
  SHOW(out, n);
  fesetround(FE_UPWARD);
  damp(n, 0.1, a, out);
  fesetround(FE_TONEAREST);
  SHOW(out, n);
}
