// Columns that branch, iterate for as long as their data say, and call exp, log and pow run in
// lanes. A lane that takes no part neither reads nor stores: `thin` ends where its mask does.
// expect: parallel
// explain: the i loop runs in the lanes of explicit vectors
// output: stencil_exp_doubles
// output: stencil_pow_floats
#include <algorithm>
#include <cmath>

#include "case.h"

#pragma stencil kernel
void adjust(int nk, int nj, int ni, const double* weight, double* t, double* rain) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) {
      double falling = 0;
      for (int k = 0; k < nk; ++k) {
        const int c = (k * nj + j) * ni + i;
        double value = t[c];
        int rounds = 0;
        while (value > 0.7 && ++rounds < 6) value *= std::exp(-0.2 * value);
        if (rounds > 2) {
          falling += std::log(1 + value) / weight[k];
        } else if (falling > 0.3 && rain[c] < 1) {
          rain[c] += std::min(falling, 0.4);
          falling = std::fmax(falling - 0.4, 0.1);
        }
        t[c] = value + 0.01 * (i % 3);
      }
    }
}

#pragma stencil kernel
void fade(int n, int wet, const float* __restrict thin, const float* in, float* __restrict out) {
  for (int i = 0; i < n; ++i)
    out[i] = in[i] > 0.0f && i < wet ? std::pow(in[i], thin[i]) : std::pow(in[i], 2.0f) * std::exp(in[i]);
}

int main() {
  FOR_EACH_SHAPE {
    double *t = field(n, 1), *rain = field(n, 2);
    adjust(nk, nj, ni, field(nk, 3), t, rain);
    SHOW(t, n), SHOW(rain, n);
    float *thin = new float[n / 2], *in = new float[n], *out = new float[n];
    for (int i = 0; i < n; ++i) in[i] = float(t[i]) - 0.6f;
    for (int i = 0; i < n / 2; ++i) thin[i] = float(rain[i]);
    fade(n, n / 2, thin, in, out);
    for (int i = 0; i < n; ++i) t[i] = out[i];
    SHOW(t, n);
  }
}
