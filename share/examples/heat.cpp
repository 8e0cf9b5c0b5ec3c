// The heat equation in three dimensions: a time loop that swaps its buffers.
#include <utility>

#pragma stencil kernel
void heat(int steps, int nk, int nj, int ni, double alpha, double* now, double* next) {
  const int row = ni, plane = nj * ni;
  for (int step = 0; step < steps; ++step) {
    for (int k = 1; k < nk - 1; ++k)
      for (int j = 1; j < nj - 1; ++j)
        for (int i = 1; i < ni - 1; ++i) {
          const int c = k * plane + j * row + i;
          next[c] = now[c] + alpha * (now[c - 1] + now[c + 1] + now[c - row] + now[c + row] +
                                      now[c - plane] + now[c + plane] - 6 * now[c]);
        }
    std::swap(now, next);
  }
}
