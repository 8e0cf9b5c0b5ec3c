#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int nk = sizes[0], nj = sizes[1], ni = sizes[2];
  const double *in = fields[1], *coeff = fields[2];
  double *out = fields[0], *lap = fields[3], *flx = fields[4], *fly = fields[5];
#pragma omp parallel for
  for (int k = 0; k < nk; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) {
        const int c = (k * nj + j) * ni + i;
        lap[c] = 4.0 * in[c] - (in[c + 1] + in[c - 1] + in[c + ni] + in[c - ni]);
      }
#pragma omp parallel for
  for (int k = 0; k < nk; ++k)
    for (int j = 2; j < nj - 2; ++j)
      for (int i = 1; i < ni - 2; ++i) {
        const int c = (k * nj + j) * ni + i;
        const double flux = lap[c + 1] - lap[c];
        flx[c] = flux * (in[c + 1] - in[c]) > 0.0 ? 0.0 : flux;
      }
#pragma omp parallel for
  for (int k = 0; k < nk; ++k)
    for (int j = 1; j < nj - 2; ++j)
      for (int i = 2; i < ni - 2; ++i) {
        const int c = (k * nj + j) * ni + i;
        const double flux = lap[c + ni] - lap[c];
        fly[c] = flux * (in[c + ni] - in[c]) > 0.0 ? 0.0 : flux;
      }
#pragma omp parallel for
  for (int k = 0; k < nk; ++k)
    for (int j = 2; j < nj - 2; ++j)
      for (int i = 2; i < ni - 2; ++i) {
        const int c = (k * nj + j) * ni + i;
        out[c] = in[c] - coeff[c] * (flx[c] - flx[c - 1] + fly[c] - fly[c - ni]);
      }
}
