// A maximum of magnitudes is kept for each lane, and has the source's bits with NaNs and zeros
// among the terms or in the scalar. Terms that may be -0 are folded in order.
// expect: parallel
// output: a running maximum for each lane
// output: folded in order
#include <math.h>

#include "case.h"

#pragma stencil kernel
void norms(int n, const double* restrict a, double* restrict results) {
  double most = results[0];
  float square = (float)results[1];
  for (int i = 1; i < n; ++i) {
    const double change = fabs(a[i] - a[i - 1]);
    if (change > most) most = change;
    const float narrow = (float)a[i];
    square = narrow * narrow > square ? narrow * narrow : square;
  }
  results[0] = most, results[1] = square;
}

#pragma stencil kernel
double largest(int n, const double* a, double most) {
  for (int i = 0; i < n; ++i) most = fmax(most, fabs(a[i]) + a[i] * a[i]);
  return most;
}

#pragma stencil kernel
double highest(int n, const double* a, double most) {
  for (int i = 0; i < n; ++i)
    if (a[i] > most) most = a[i];
  return most;
}

int main(void) {
  const double starts[] = {NAN, -0.0, -1, 1.3};
  FOR_EACH_SHAPE {
    for (int kind = 0; kind < 4; ++kind) {
      double* a = field(n, 1);
      for (int i = 0; i < n; ++i) {
        if (kind == 1 || (kind == 2 && i % 3 == 0)) a[i] = NAN;
        if (kind == 3) a[i] = i % 7 < 3 ? -0.0 : 0.0;
      }
      for (int start = 0; start < 4; ++start) {
        double results[] = {starts[start], starts[start]};
        norms(n, a, results);
        // C leaves the sign of fmax's zero open.
        printf("%a %a %a %a\n", results[0], results[1], fabs(largest(n, a, starts[start])),
               highest(n, a, starts[start]));
      }
      free(a);
    }
  }
}
