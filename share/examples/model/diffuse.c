#include "diffuse.h"

#pragma stencil kernel
void diffuse(int nj, int ni, const double* in, double* out) {
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i) {
      const int c = j * ni + i;
      out[c] = in[c] + DIFFUSIVITY * (in[c - 1] + in[c + 1] + in[c - ni] + in[c + ni] - 4 * in[c]);
    }
}
