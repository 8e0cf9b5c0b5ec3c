#include <utility>

#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int steps = sizes[0], nk = sizes[1], nj = sizes[2], ni = sizes[3], plane = nj * ni;
  const double alpha = 0.1;
  double *now = fields[0], *next = fields[1];
  for (int step = 0; step < steps; ++step) {
#pragma omp parallel for
    for (int k = 1; k < nk - 1; ++k)
      for (int j = 1; j < nj - 1; ++j)
        for (int i = 1; i < ni - 1; ++i) {
          const int c = k * plane + j * ni + i;
          next[c] = now[c] + alpha * (now[c - 1] + now[c + 1] + now[c - ni] + now[c + ni] +
                                      now[c - plane] + now[c + plane] - 6 * now[c]);
        }
    std::swap(now, next);
  }
}
