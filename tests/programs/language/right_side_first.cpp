// C++ evaluates an assignment's right side first, which shows if the left side changes it.
// expect: fallback
#include "case.h"

static int pop(int* top) { return --top[0]; }

#pragma stencil kernel
static void reverse(int n, const double* a, double* out) {
  int stack[1] = {n};
  int* top = stack;
  for (int i = 0; i < n; ++i) out[pop(top)] = stack[0] * a[i];
}

int main() {
  for (int n = 0; n < 4000; n = 3 * n + 1) {
    double* out = field(n, 2);
    reverse(n, field(n, 1), out);
    SHOW(out, n);
  }
}
