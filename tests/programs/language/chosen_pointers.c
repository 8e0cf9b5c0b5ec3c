// A pointer that the flow chooses reads from either array, and only from the one that is chosen.
// expect: parallel
// explain: the i loop runs in the lanes of explicit vectors
#include <math.h>

#include "case.h"

enum { variables = 3 };

static void flux_of(const double* left, const double* right, double* flux) {
  const double speed = left[1] / left[0] - right[1] / right[0];
  const double* upwind = speed >= 0 ? left : right;
  for (int n = 0; n < variables; ++n) flux[n] = speed * upwind[n];
  if (fabs(speed) < 0.2) flux[2] += exp(upwind[0]);
}

#pragma stencil kernel
void between_local_states(int n, const double* q, double* out) {
  for (int i = 1; i < n; ++i) {
    double left[variables], right[variables], flux[variables];
    for (int v = 0; v < variables; ++v) {
      left[v] = q[v * n + i - 1];
      right[v] = q[v * n + i];
    }
    flux_of(left, right, flux);
    for (int v = 0; v < variables; ++v) out[v * n + i] = flux[v];
  }
}

// The choice is made once, and sees what is stored afterwards.
#pragma stencil kernel
void before_a_store(int n, const double* q, double* out) {
  for (int i = 0; i < n; ++i) {
    double a[2] = {q[i], 1}, b[2] = {2, q[i]};
    const double* chosen = a[0] > 1 ? a : i % 3 == 0 ? b : b + 1;
    a[0] = -a[0];
    b[1] *= 3;
    out[i] = *chosen;
  }
}

typedef struct {
  double mass, momentum;
} Cell;

// `never` is null, and is never chosen.
#pragma stencil kernel
void between_fields(int n, const double* u, const double* never, const Cell* cells, double* out) {
  for (int i = 1; i < n; ++i) {
    const double* source = u[i] < 0 ? never : u;
    const Cell* donor = u[i] > 1 ? &cells[i - 1] : &cells[i];
    out[i] = source[i - 1] * donor->mass + donor->momentum;
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *q = field(variables * n, 1), *out = field(variables * n, 2);
    between_local_states(n, q, out);
    SHOW(out, variables * n);
    before_a_store(n, q, out);
    SHOW(out, n);
    between_fields(n, q, NULL, (const Cell*)q, out);
    SHOW(out, n);
    free(q), free(out);
  }
}
