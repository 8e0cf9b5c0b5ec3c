#include <algorithm>
#include <cmath>

// Returns the largest change.
#pragma stencil kernel
double smooth(int nj, int ni, const double* in, double* out) {
  double change = 0;
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i) {
      const int c = j * ni + i;
      out[c] = 0.25 * (in[c - 1] + in[c + 1] + in[c - ni] + in[c + ni]);
      change = std::max(change, std::abs(out[c] - in[c]));
    }
  return change;
}
