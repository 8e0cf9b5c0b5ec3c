// C as older models have it: macros, conditional OpenMP, structs, and output inside the time loop.
#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdbool.h>

#include "case.h"

#ifndef HALO
#define HALO 1
#endif
#define WIDTH (2 * HALO + 1)
#ifdef SINGLE
typedef float real;
#else
typedef double real;
#endif
#define SWAP(a, b) \
  do {             \
    real* t_ = a;  \
    a = b;         \
    b = t_;        \
  } while (0)

enum { order = HALO + 1 };
struct grid {
  int nj, ni;
  real *u, *v;
  real weights[WIDTH];
};

static void smooth_row(int ni, const real row[ni], const real* weights, real* out) {
  for (int i = HALO; i < ni - HALO; i++) {
    out[i] = 0;
    for (int s = 0; s < WIDTH; s++) out[i] += weights[s] * row[i + s - HALO];
  }
}

#pragma stencil kernel
real advance(struct grid* g, int steps) {
  int t, j, i;
  real peak = 0, x;
  for (t = 0; t < steps; t++) {
#ifdef _OPENMP
#pragma omp parallel for
#endif
    for (j = 0; j < g->nj; j++) smooth_row(g->ni, g->u + j * g->ni, g->weights, &g->v[j * g->ni]);
    SWAP(g->u, g->v);
    printf("step %d\n", t);
    if (t % 2)
#pragma GCC ivdep
      for (i = 0; i < g->nj * g->ni; i++) {
        x = g->u[i];
        assert(!isnan(x));
        bool high = x > order;
        g->u[i] = creal(cexp(I * x)) + high + !(x < 1);
      }
    else
      for (i = 0; i < g->nj * g->ni; i++) peak = fmax(peak, g->u[i]);
  }
  for (t = 0; t < steps; t++) {
    for (i = 0; i < g->nj * g->ni; i++) g->v[i] += g->u[i];
    SWAP(g->u, g->v);
  }
  return peak;
}

#pragma stencil kernel
void shrink(int nj, int ni, double a[nj][ni]) {
  double* spare;
  nj--;
  ni--;
  for (int j = 0; j < nj; j++) {
    spare = 0;
    for (int i = 0; i < ni; i++) a[j][i] += a[j + 1][i + 1];
  }
  (void)spare;
}

int main(void) {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    struct grid g = {nk * nj, ni, field(n, 1), field(n, 2), {0.25, 0.5, 0.25}};
    printf("%a\n", advance(&g, 3));
    shrink(nk * nj, ni, (void*)g.u);
    SHOW(g.u, n);
    SHOW(g.v, n);
  }
}
