// A long time loop has the same results when its launches are replayed as a graph: with steps left
// over, with a launch that breaks the cycle, with an argument that changes, and with work space.
// expect: parallel
#include <utility>
#include <vector>

#include "case.h"

#pragma stencil kernel
void relax(int steps, int every, int n, double* now, double* next) {
  for (int step = 0; step < steps; ++step) {
    for (int i = 1; i < n - 1; ++i) next[i] = 0.49 * now[i - 1] + 0.51 * now[i + 1] + 0.01;
    if (step % every == every - 1)
      for (int i = 0; i < n; ++i) next[i] *= 0.75;
    std::swap(now, next);
  }
}

#pragma stencil kernel
void force(int steps, int calm, int n, double* a, double* b) {
  for (int step = 0; step < steps; ++step) {
    const double wind = step < calm ? 0.0 : 0.001 * step;
    for (int i = 1; i < n; ++i) b[i] = 0.5 * (a[i - 1] + a[i]) + 0.01;
    for (int i = 0; i < n - 1; ++i) a[i] = 0.5 * (b[i] + b[i + 1]) + wind;
  }
}

#pragma stencil kernel
void normalise(int steps, int n, double* a) {
  for (int step = 0; step < steps; ++step) {
    double most = 0;
    for (int i = 0; i < n; ++i) most = a[i] > most ? a[i] : most;
    for (int i = 0; i < n; ++i) a[i] = a[i] / most + 0.001 * i;
  }
}

#pragma stencil kernel
void settle(int steps, int every, int nk, int n, double* a) {
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < n; ++i) a[i] = 0.9 * a[i] + 0.3;
    if (step % every == every - 1)
      for (int i = 0; i < n; ++i) {
        std::vector<double> sums(nk);
        sums[0] = a[i];
        for (int k = 1; k < nk; ++k) sums[k] = 0.5 * sums[k - 1] + a[k * n + i];
        for (int k = 0; k < nk; ++k) a[k * n + i] = 0.25 * sums[nk - 1 - k];
      }
  }
}

int main() {
  constexpr int n = 40, nk = 9;
  double *a = field(nk * n, 1), *b = field(n, 2);
  const auto show = [&] { SHOW(a, nk * n), SHOW(b, n); };
  for (const int every : {1000, 151, 7}) relax(331, every, n, a, b), show();
  for (const int calm : {0, 101, 1000}) force(150, calm, n, a, b), show();
  normalise(70, n, a), show();
  settle(400, 171, nk, n, a), show();
  free(a), free(b);
  constexpr int many = 300000;
  a = field(many, 1), b = field(many, 2);
  relax(1, 1000, many, a, b), SHOW(b, many);
  free(a), free(b);
}
