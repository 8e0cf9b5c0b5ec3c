// With no rivers the source never follows m->rivers, which is not set. Nor may the output.
// expect: parallel
#include <string.h>

#include "case.h"

struct Rivers { double scale; const double* flow; };
struct Model { struct Rivers* rivers; };

#pragma stencil kernel
void step(int n, int river_count, const struct Model* m, double* h) {
  for (int i = 0; i < n; ++i) h[i] *= 0.5;
  for (int i = 0; i < river_count; ++i) h[i] += m->rivers->scale * m->rivers->flow[i];
}

int main(void) {
  const int n = 200000;
  double* h = field(n, 1);
  struct Model* m = malloc(sizeof *m);
  memset(m, 0x5a, sizeof *m);  // What malloc might have left there.
  step(n, 0, m, h);
  SHOW(h, n);
}
