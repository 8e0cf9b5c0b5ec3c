// A model for --verify and --profile. Its argument says where the arrays are.
#include <math.h>
#include <stencil/device.h>

#include "case.h"

#pragma stencil kernel
double relax(int steps, int nj, int ni, double a[nj][ni], double b[nj][ni]) {
  double most = 0;
  for (int t = 0; t < steps; t++) {
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++) b[j][i] = a[j - 1][i] + a[j + 1][i];
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++) {
        a[j][i] = b[j][i - 1] / b[j][i + 1];
        most = fmax(most, a[j][i]);
      }
  }
  return most;
}

#pragma stencil kernel
void decay(int n, const double* in, double* out) {
  for (int i = 0; i < n; i++) out[i] = exp(-in[i]);
}

// Its promise is false.
#pragma stencil kernel
void carry(int n, const int* from, double a[n]) {
#pragma stencil map
  for (int i = 1; i < n; i++) a[i] = a[from[i]] + 1;
}

int main(int count, char** arguments) {
  double *a = field(120, 1), *b = field(120, 2);
  if (count > 1 && arguments[1][0] == 'r') {
    stencil_keep_on_device(a, 120 * sizeof *a);
    stencil_keep_on_device(b, 120 * sizeof *b);
  }
  for (int call = 0; call < 2; call++) printf("%a\n", relax(3, 10, 12, (void*)a, (void*)b));
  decay(120, a, b);
  const int from[] = {0, 0, 1, 2};
  if (count > 2) carry(4, from, a);
  stencil_release_from_device(a);
  stencil_release_from_device(b);
  SHOW(a, 120);
  SHOW(b, 120);
}
