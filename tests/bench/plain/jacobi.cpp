#include "variant.h"

static void sweep(int nj, int ni, const double* from, double* to) {
#pragma omp parallel for
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i) {
      const int c = j * ni + i;
      to[c] = 0.2 * (from[c] + from[c - 1] + from[c + 1] + from[c - ni] + from[c + ni]);
    }
}

void run(const int* sizes, const Field* fields) {
  for (int step = 0; step < sizes[0]; ++step) {
    sweep(sizes[1], sizes[2], fields[0], fields[1]);
    sweep(sizes[1], sizes[2], fields[1], fields[0]);
  }
}
