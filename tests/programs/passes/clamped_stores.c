// An element that is clamped after its store, or stored in every arm of a branch, is stored once.
// Arrays that may be one and the same still see each other's stores.
// expect: parallel
// explain: keeps 1 element in registers across its stores
// output: q[i] = q_here;
// output: sign_here
#include "case.h"

#pragma stencil kernel
void limit(int n, const double* rate, double* q) {
  for (int i = 0; i < n; ++i) {
    q[i] = 2 * q[i] - rate[i];
    if (q[i] < 0.4)
      q[i] = 0.4;
    else if (q[i] > 1.6)
      q[i] = 1.6;
  }
}

#pragma stencil kernel
void classify(int n, const double* a, double* sign) {
  for (int i = 0; i < n; ++i)
    if (a[i] > 1.2)
      sign[i] += a[i];
    else if (a[i] < 0.8)
      sign[i] = -a[i];
    else
      sign[i] = 0.9;
}

#pragma stencil kernel
void pair(int n, const double* a, double* b, double* c) {
  for (int i = 0; i < n; ++i) {
    if (a[i] > 1) {
      b[i] = 0.5 * a[i];
      c[i] = a[i] + 0.25;
    } else {
      c[i] = 1.5 * a[i];
      b[i] = a[i] + b[i];
    }
    if (a[i] < 0.7) b[i] = 1.1;
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *b = field(n, 2), *c = field(n, 3);
    limit(n, a, b), limit(n, c, c);
    SHOW(b, n), SHOW(c, n);
    classify(n, a, b), classify(n, c, c);
    SHOW(b, n), SHOW(c, n);
    pair(n, a, b, c), pair(n, b, b, c), pair(n, c, a, c), pair(n, a, b, b);
    SHOW(a, n), SHOW(b, n), SHOW(c, n);
    free(a), free(b), free(c);
  }
}
