// A loop that steps from cell to cell runs in lanes. A pointer that is declared in the loop may be
// set in a branch.
// expect: parallel
// explain: the i_number loop runs in the lanes of explicit vectors
#include <math.h>

#include "case.h"

enum { mass, heat, flag, components };

#pragma stencil kernel
void react(int first, int size, const double* in, double* out) {
  for (int i = first; i < size; i += components) {
    const double* from;
    double* to;
    if (in[i + flag] > 1) {
      from = &in[i];
      to = out + i;
      to[mass] = from[mass] * exp(-from[heat]);
      to = to + heat;
      *to = log(from[heat]) + pow(from[mass], 1.5);
    } else {
      to = &out[i + flag];
      to[0] = exp(in[i + heat]) + i;
    }
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    double *in = field(components * n, 1), *out = field(components * n, 2);
    react(0, components * n, in, out);
    react(2 * components, components * n - 2, out, in);
    SHOW(in, components * n);
    free(in), free(out);
  }
}
