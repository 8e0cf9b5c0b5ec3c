// Each kernel changes what it reads, so a result is wrong unless --verify restores all of it.
#include <math.h>
#include <stdio.h>

enum { rows = 6, columns = 8 };
double grid[rows][columns];

#pragma stencil kernel
void smooth(void) {
  for (int j = 1; j < rows - 1; ++j)
    for (int i = 1; i < columns - 1; ++i) grid[j][i] += 0.1 * (i + j);
}

#pragma stencil kernel
double relax(int steps, int n, double* u, double* v) {
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i) v[i] = 0.3 * (u[i - 1] + u[i] + u[i + 1]);
    double* old = u;
    u = v;
    v = old;
  }
  puts("relaxed");
  return u[1];
}

#pragma stencil kernel scratch(work)
void count_up(int n, int* counts, int* work, int* calls) {
  for (int i = 1; i < n; ++i) work[i] += work[i - 1] + 1;
  for (int i = 0; i < n; ++i) work[i] += counts[i];
  for (int i = 0; i < n; ++i) {
    counts[i] += work[n - 1 - i];
    ++*calls;
  }
}

#pragma stencil kernel reduction(+ : sum)
double total(int n, const double* a) {
  double sum = 1;
  puts("adding");
  for (int i = 0; i < n; ++i) sum += a[i];
  puts("added");
  return sum;
}

#pragma stencil kernel
void widen(int nj, int ni, long double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni - 2; ++i) out[j * ni + i] *= 3;
}

int main(void) {
  double u[9] = {1, 2, 4, 8, 16, 32, 64, 128, 256};
  double v[9] = {0};
  int counts[5] = {1, 2, 3, 4, 5};
  int calls = 0;
  long double wide[4 * 8] = {NAN, 0.1L};
  for (int round = 0; round < 2; ++round) {
    int work[5] = {3};
    smooth();
    printf("%a %a\n", grid[3][2], relax(3, 9, u, v));
    count_up(5, counts, work, &calls);
    printf("%d %d %.6g\n", counts[1], calls, total(9, u));
    widen(4, 8, wide);
    printf("%La %La\n", wide[1], wide[19]);
  }
}
