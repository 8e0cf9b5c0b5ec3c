// Kernels with a nest that no rank can share. Without an argument they get whole arrays, and with
// one, the kernel of that name gets a block.
#include <stencil/domain.h>
#include <stdio.h>
#include <string.h>

double (*hook)(double);

#pragma stencil kernel
void sweep(int n, double* a) {
  for (int i = 1; i < n; ++i) a[i] += a[i - 1];
}

typedef struct {
  double* values;
} holder;

#pragma stencil kernel
void call_out(int n, double* a, const holder* other) {
  for (int i = 0; i < n; ++i) a[i] *= 2;
  for (int i = 0; i < n; ++i) other->values[i] = hook(i);
}

static double negated(double x) { return -x; }

int main(int argc, char** argv) {
  const long n = 8;
  double a[] = {1, 1, 1, 1, 1, 1, 1, 1}, b[8];
  double* block = argc > 1 ? stencil_create_block(stencil_create_domain(MPI_COMM_WORLD, 1, &n, 0), 8, 1) : b;
  const holder other = {block};
  hook = negated;
  sweep(n, argc > 1 && strcmp(argv[1], "sweep") == 0 ? block : a);
  call_out(n, a, &other);
  printf("%g %g\n", a[7], block[7]);
}
