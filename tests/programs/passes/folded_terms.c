// Minima, maxima and sums whose terms are vectorised keep their ties, zeros, NaNs and places.
// explain: works out its terms in vectors
// explain: a[i - 1] may be overwritten before it is folded
// output: stencil_may_raise(
// output: #pragma omp simd
// cuda: fallback
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#pragma stencil kernel
double relax(int nj, int ni, const double* a, double* b) {
  double error = 0;
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i) {
      const int c = j * ni + i;
      b[c] = 0.25 * (a[c - 1] + a[c + 1] + a[c - ni] + a[c + ni]);
      error = fmax(error, fabs(b[c] - a[c]));
    }
  return error;
}

#pragma stencil kernel
void extremes(int n, const double* a, double* found) {
  double first_low = a[0], last_low = a[0], forgetful = a[0];
  for (int i = 0; i < n; ++i) {
    if (a[i] < first_low) first_low = a[i];
    last_low = a[i] <= last_low ? a[i] : last_low;
    forgetful = forgetful > a[i] ? forgetful : a[i];
  }
  found[0] = first_low;
  found[1] = last_low;
  found[2] = forgetful;
}

#pragma stencil kernel
void time_step(int n, const double* speed, double* dt, int* where, double* cause) {
  for (int i = 0; i < n; ++i) {
    const double magnitude = fabs(speed[i]);
    const double limit = 1 / (magnitude + 0.5);
    if (limit < *dt) {
      *dt = limit;
      *where = i;
      *cause = magnitude + speed[n - 1 - i];
    }
  }
}

// No clause allows this sum to be regrouped.
#pragma stencil kernel
double energy(int n, double* b) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    b[i] /= 3;
    sum += sqrt(b[i] * b[i] + 1) / (2 + b[i] * b[i]);
  }
  return sum;
}

#pragma stencil kernel
double before_peak(int n, double* a) {
  double peak = -1, before = 0;
  for (int i = 1; i < n; i++) {
    const double old = a[i];
    a[i] = old / 2;
    if (old > peak) {
      peak = old;
      before = a[i - 1];
    }
  }
  return before;
}

// The element at `best` may be read only once there is one.
#pragma stencil kernel
int place_of_peak(int n, const double* a) {
  int best = -1;
  for (int i = 0; i < n; ++i)
    if (best < 0 || a[i] > a[best]) best = i;
  return best;
}

// The promise covers two arrays that interleave.
#pragma stencil kernel
double interleaved(int n, const double* in, double* out) {
  double most = 0;
#pragma stencil map
  for (int i = 0; i < n; ++i) {
    out[2 * i] = 2 * in[2 * i];
    if (in[2 * i] > most) most = in[2 * i];
  }
  return most;
}

static double value(int kind, int n) {
  const unsigned noise = (unsigned)n * 2654435761u >> 20;
  if (kind == 0) return noise / 100.0 - 20;
  if (kind == 1) return noise % 97 == 5 ? -0.0 : 0.0;
  if (kind == 2) return noise % 89 == 7 ? NAN : noise % 11;
  return n < 70 ? 1 : n % 64 == 63 ? -n : 1;
}

static void show(double x) { isnan(x) ? printf(" nan") : printf(" %a", x); }

int main(void) {
  const int sizes[] = {1, 2, 63, 64, 65, 129, 1000};
  for (int kind = 0; kind < 4; ++kind)
    for (int s = 0; s < 7; ++s) {
      const int n = sizes[s];
      double *a = malloc(5 * n * sizeof *a), *b = calloc(5 * n, sizeof *b);
      for (int i = 0; i < 5 * n; ++i) a[i] = value(kind, i);
      double found[3], dt = 1e30, cause = 0;
      int where = -1;
      show(relax(5, n, a, b));
      extremes(n, a, found);
      for (int i = 0; i < 3; ++i) show(found[i]);
      time_step(n, a, &dt, &where, &cause);
      show(dt);
      show(cause);
      printf(" %d %d", where, place_of_peak(n, a));
      show(energy(n, b));
      show(interleaved(n, b, b + 1));
      show(before_peak(n, a));
      printf("\n");
      free(a);
      free(b);
    }
}
