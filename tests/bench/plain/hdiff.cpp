#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int nk = sizes[0], nj = sizes[1], ni = sizes[2];
  const double *in = fields[1], *coeff = fields[2];
  double* out = fields[0];
// The lambdas are inside the team. Shared ones would keep GCC from vectorising the loop.
#pragma omp parallel firstprivate(nk, nj, ni, in, coeff, out)
  {
    auto at = [=](int k, int j, int i) { return (k * nj + j) * ni + i; };
    auto lap = [&](int k, int j, int i) {
      return 4 * in[at(k, j, i)] - (in[at(k, j, i + 1)] + in[at(k, j, i - 1)] +
                                    in[at(k, j + 1, i)] + in[at(k, j - 1, i)]);
    };
    auto flux_x = [&](int k, int j, int i) {
      const double flux = lap(k, j, i + 1) - lap(k, j, i);
      return flux * (in[at(k, j, i + 1)] - in[at(k, j, i)]) > 0 ? 0.0 : flux;
    };
    auto flux_y = [&](int k, int j, int i) {
      const double flux = lap(k, j + 1, i) - lap(k, j, i);
      return flux * (in[at(k, j + 1, i)] - in[at(k, j, i)]) > 0 ? 0.0 : flux;
    };
#pragma omp for
    for (int k = 0; k < nk; ++k)
      for (int j = 2; j < nj - 2; ++j)
        for (int i = 2; i < ni - 2; ++i)
          out[at(k, j, i)] =
              in[at(k, j, i)] - coeff[at(k, j, i)] * (flux_x(k, j, i) - flux_x(k, j, i - 1) +
                                                      flux_y(k, j, i) - flux_y(k, j - 1, i));
  }
}
