// Whole arrays on ranks with GPUs. Prints what each kind of reduction gives where zeros of both signs
// and NaNs make the order matter, and a stencil's results. The last line has the rank's GPU.
#include <math.h>
#include <stdio.h>

enum { rows = 9, columns = 11 };

struct Folds {
  double first_greatest, last_least, forgetful, sum;
  float number;
  int count, least;
  unsigned product, mask;
};

#pragma stencil kernel reduction(+: sum)
Folds fold(int nj, int ni, const double* a, const int* whole) {
  double first_greatest = -INFINITY, last_least = INFINITY, forgetful = -INFINITY, sum = -0.0;
  float number = NAN;
  int count = 0, least = 99;
  unsigned product = 1, mask = ~0U;
  for (int j = nj - 1; j >= 0; --j)
    for (int i = 0; i < ni; ++i) {
      const double x = a[j * ni + i];
      const int n = whole[j * ni + i];
      if (x > first_greatest) first_greatest = x;
      if (-x <= last_least) last_least = -x;
      forgetful = forgetful > x ? forgetful : x;
      number = fminf(number, (float)x - 1);
      sum += x;
      count += n;
      least = n < least ? n : least;
      product *= 2U * n + 1;
      mask &= n | 9;
    }
  return {first_greatest, last_least, forgetful, sum, number, count, least, product, mask};
}

#pragma stencil kernel
void relax(int nj, int ni, float* a, float* b, char* marks, float* change) {
  while (*change > 0.5f) {
    *change = 0;
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) {
        const int c = j * ni + i;
        b[c] = (a[c - ni - 1] + a[c + ni] + a[c + 1] + (marks[c - 1] + marks[c + ni]) % 2) / 4;
      }
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) {
        const int c = j * ni + i;
        *change = fmaxf(*change, fabsf(b[c] - a[c]));
        a[c] = b[c];
        marks[c] += 2;
      }
  }
}

int main() {
  double a[rows * columns];
  int whole[rows * columns];
  unsigned state = 1;
  const auto next = [&](unsigned choices) { return (state = state * 1103515245 + 12345) / 65536 % choices; };
  for (int trial = 0; trial < 24; ++trial) {
    for (int n = 0; n < rows * columns; ++n) {
      const unsigned kind = next(40);
      a[n] = kind < 2 && trial % 3 > 0 ? (kind ? 0.0 : -0.0) : -ldexp(next(999) + 1, next(20));
      if (kind == 2 && trial % 2) a[n] = NAN;
      whole[n] = (int)next(50) - trial;
    }
    const Folds all = fold(rows, columns, a, whole);
    printf("%g %g %g %.0f %g %d %d %u %u\n", all.first_greatest, all.last_least,
           isnan(all.forgetful) ? 1 : all.forgetful, isnan(all.sum) ? 1 : all.sum, all.number,
           all.count, all.least, all.product, all.mask);
  }
  float now[rows * columns], other[rows * columns], change = 1;
  char marks[rows * columns];
  for (int n = 0; n < rows * columns; ++n) now[n] = next(100), marks[n] = next(2);
  relax(rows, columns, now, other, marks, &change);
  for (int n = 0; n < rows * columns; ++n) printf("%a %d ", now[n], marks[n]);
  printf("%a\n", change);
#ifdef CUDART_VERSION
  int device = -1;
  cudaGetDevice(&device);
  printf("GPU %d\n", device);
#endif
}
