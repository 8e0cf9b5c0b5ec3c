// An optional timer after the loops leaves `scratch` in force for a file-static work array.
// expect: parallel
#include <time.h>

#include "case.h"

static double* line;
static int timing;
static void (*stop_timer)(void);

#pragma stencil kernel scratch(line)
void sweep(int nj, int ni, double* x) {
  for (int j = 0; j < nj; j++) {
    line[0] = 1;
    for (int i = 1; i < ni; i++) line[i] = 1 / (2 + line[i - 1] * x[j * ni + i]);
    for (int i = 1; i < ni; i++)
      if (x[j * ni + i] > 1) line[i] *= 0.5;
    for (int i = ni - 2; i >= 0; i--) x[j * ni + i] -= line[i] * x[j * ni + i + 1];
  }
  if (timing) stop_timer();
}

static void report(void) { fprintf(stderr, "%ld\n", (long)clock()); }

int main(int argc, char** argv) {
  timing = argc > 1 && argv[1];
  stop_timer = report;
  FOR_EACH_SHAPE {
    double* x = field(n, 1);
    line = field(ni + 1, 2);
    sweep(nk * nj, ni, x);
    SHOW(x, n);
  }
}
