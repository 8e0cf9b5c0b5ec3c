// An accumulator stays in a register, and is stored too where another read may find it.
// output: q[i] = q_held;
#include <stdio.h>

#pragma stencil kernel
void products(int n, double a[n][n], const double* p, const double* r, double* q, double* s) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      s[j] += r[i] * a[i][j];
      q[i] += a[i][j] * p[j];
    }
}

#pragma stencil kernel
void onto_itself(int n, int k, double* a) {
  for (int i = 0; i < n; i++) {
    a[k] -= 0.25 * a[i];
    if (a[i] > 0.5) a[k] += 0.125;
  }
}

enum { n = 20 };

int main(void) {
  double a[n][n], p[n], r[n], q[n], s[n];
  for (int i = 0; i < n; i++) {
    p[i] = r[i] = q[i] = s[i] = i / 16.0;
    for (int j = 0; j < n; j++) a[i][j] = 1.0 / (7 + i + 2 * j);
  }
  products(n, a, p, r, q, s);
  products(n, a, p, q, q, s);
  products(n, a, q, r, q, s);
  onto_itself(n, 11, p);
  for (int i = 0; i < n; i++) printf("%a %a %a\n", p[i], q[i], s[i]);
}
