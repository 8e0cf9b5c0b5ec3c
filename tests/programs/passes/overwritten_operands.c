// Loops that overwrite an operand of every iteration run in pieces, wherever that operand lies.
// gridtools: fallback
// expect: parallel
// explain: the i loop runs in parallel pieces, as it may overwrite alpha, beta
// explain: the j loop runs in parallel pieces, as it may overwrite a[i, k]
// explain: the j loop runs in parallel pieces, as it may overwrite path[i, k]
// explain-not: as it may overwrite y[0]
// cuda: fallback
#include "case.h"

#pragma stencil kernel
void axpby(int n, const double* alpha, const double* x, const double* beta, double* y) {
  for (int i = 0; i < n; i++) y[i] = *alpha * x[i] + *beta * y[i];
}

#pragma stencil kernel
void normalise(int m, int n, int k, double a[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 1; j < n - 1; j++) a[i][j] /= a[i][k];
}

#pragma stencil kernel
void shortest_paths(int n, double path[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (path[i][k] + path[k][j] < path[i][j]) path[i][j] = path[i][k] + path[k][j];
}

// One iteration reads both the old value and the new one.
#pragma stencil kernel
void read_again(int n, double* y, double* z) {
  for (int i = 0; i < n; i++) {
    y[i] += y[0];
    z[i] = y[0];
  }
}

// What an operand holds decides whether these are recurrences.
#pragma stencil kernel
void steered(int n, int k, int* a, int* b) {
  for (int i = 1; i < n; i++) a[i] = a[k] ? a[i - 1] + a[i] : 1;
  for (int i = 4; i < n; i++) b[i] = b[i - b[k]] + 1;
}

int main(void) {
  const int n = 100000, places[] = {0, 1, 777, n - 1, n};
  double *x = field(n, 1), apart = 0.75;
  for (int one = 0; one < 5; one++) {
    for (int other = 0; other < 5; other++) {
      double* y = field(n + 1, 2);
      axpby(n, y + places[one], x, y + places[other], y);
      axpby(n, &apart, y, y + places[other], y);
      SHOW(y, n + 1);
    }
  }
  axpby(0, 0, 0, 0, 0);
  for (int k = 0; k < 90; k += k < 2 || k > 86 ? 1 : 17) {
    double* a = field(300 * 90, 3);
    normalise(300, 90, k, (double(*)[90])a);
    SHOW(a, 300 * 90);
  }
  double* path = field(70 * 70, 4);
  path[5 * 70 + 5] = -0.125;
  shortest_paths(70, (double(*)[70])path);
  SHOW(path, 70 * 70);
  read_again(1000, x, path);
  SHOW(x, n);
  SHOW(path, 1000);
  int a[100], b[100];
  for (int i = 0; i < 100; i++) a[i] = b[i] = 1;
  steered(100, 0, a, b);
  printf("%d %d\n", a[99], b[99]);
}
