// A check that ends the program does so with the source's message and status, and before anything
// that it guards.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void farewell(void) { puts("handler"); }

#pragma stencil kernel
void threads(int n, const int* in, double* out) {
  for (int i = 0; i < n; ++i) {
    if (in[i] == 0) {
      fprintf(stderr, "a \"zero\"\nwas met\n");
      exit(3);
    }
    out[i] = 1.0 / in[i];
  }
}

#pragma stencil kernel
void two_checks(int n, const int* in, double* out) {
  for (int i = 0; i < n; ++i) {
    if (in[i] < 0) exit(4);
    if (in[i] == 0) {
      puts("zero");
      exit(3);
    }
    out[i] = 1.0 / in[i];
  }
}

#pragma stencil kernel
void later_nest(int n, const int* restrict in, double* restrict out) {
  for (int i = 0; i < n; ++i)
    if (in[i] < 0) exit(3);
  for (int i = 0; i < n; ++i) out[i] = in[in[n - 1 - i]];
}

#pragma stencil kernel
void later_iteration(int n, const int* restrict in, double* restrict out) {
  for (int i = 1; i < n; ++i) {
    if (in[i] == 0) exit(3);
    out[i] = n / in[i - 1];
  }
}

#pragma stencil kernel scratch(share)
void formula(int n, const int* restrict in, int* restrict share, double* restrict out) {
  for (int i = 0; i < n; ++i) {
    if (in[i] == 0) exit(3);
    share[i] = 100 / in[i];
  }
  for (int i = 1; i < n; ++i) out[i] = share[i] + share[i - 1];
}

#pragma stencil kernel
void backward(int n, int step, double* out) {
  for (int i = n / 2; i < n; i += step) {
    if (i < 0) exit(3);
    out[i] += i;
  }
}

int main(int argc, char** argv) {
  enum { n = 400000 };
  static int in[n], share[n];
  static double out[n];
  for (int i = 0; i < n; ++i) in[i] = i < n / 4 ? 1 : i < n / 2 ? 0 : -2000000000;
  atexit(farewell);
  const char* kernel = argv[argc - 1];
  if (!strcmp(kernel, "threads")) threads(n, in, out);
  if (!strcmp(kernel, "two_checks")) two_checks(n, in, out);
  if (!strcmp(kernel, "later_nest")) later_nest(n, in, out);
  if (!strcmp(kernel, "later_iteration")) later_iteration(n, in, out);
  if (!strcmp(kernel, "formula")) formula(n, in, share, out);
  if (!strcmp(kernel, "backward")) backward(n, -1, out);
  puts("went on");
}
