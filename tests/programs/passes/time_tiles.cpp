// Swapped containers and tables in time tiles, whose sizes come from the cache.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=8 -DSTENCIL_CACHE_BYTES=8192
// explain: the vectors loop is tiled in time
// explain: the tables loop is tiled in time
// explain: the locals loop is tiled in time
// explain: the forced loop is tiled in time
// cuda: refused pointers that a GPU cannot follow
#include <cstddef>
#include <utility>
#include <vector>

#include "case.h"

struct Model {
  std::size_t nj, ni;
  std::vector<double> u, next;
  long step = 0;

#pragma stencil kernel
  void run(int steps) {
    for (int vectors = 0; vectors < steps; ++vectors) {
      for (std::size_t j = 1; j + 1 < nj; ++j)
        for (std::size_t i = 1; i + 1 < ni; ++i)
          next[j * ni + i] = 0.3 * (u[(j - 1) * ni + i] + u[(j + 1) * ni + i] + u[j * ni + i - 1]);
      u.swap(next);
      ++step;
    }
  }
};

#pragma stencil kernel
void by_rows(int steps, int nj, int ni, double** a, double** b) {
  for (int tables = 0; tables < steps; ++tables) {
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) b[j][i] = 0.5 * (a[j - 1][i + 1] + a[j + 1][i - 1]);
    std::swap(a, b);
  }
}

#pragma stencil kernel
void with_flux(int steps, int nj, int ni, double* u) {
  for (int locals = 0; locals < steps; ++locals) {
    std::vector<double> flux(nj * ni);
    for (int j = 0; j < nj - 1; ++j)
      for (int i = 0; i < ni; ++i) flux[j * ni + i] = u[(j + 1) * ni + i] - u[j * ni + i];
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 0; i < ni; ++i) u[j * ni + i] += 0.2 * (flux[j * ni + i] - flux[(j - 1) * ni + i]);
  }
}

// `source` may be `a` itself.
#pragma stencil kernel
void with_source(int steps, int n, const double* source, double* a, double* b) {
  for (int forced = 0; forced < steps; ++forced) {
    for (int i = 1; i < n - 1; ++i) b[i] = 0.25 * (a[i - 1] + a[i + 1]);
    for (int i = 1; i < n - 1; ++i) a[i] = b[i] + 0.5 * source[i];
  }
}

int main() {
  for (const int steps : {0, 1, 2, 7, 20}) {
    const int nj = 90, ni = 75, n = nj * ni;
    double *a = field(n, 1), *b = field(n, 2);
    Model model{nj, ni, {a, a + n}, {b, b + n}};
    model.run(steps);
    std::vector<double*> a_rows, b_rows;
    for (int j = nj; j-- > 0;) {
      a_rows.push_back(a + j * ni);
      b_rows.push_back(b + j * ni);
    }
    by_rows(steps, nj, ni, a_rows.data(), b_rows.data());
    with_flux(steps, nj, ni, a);
    with_source(steps, n, a, a, b);
    printf("%ld\n", model.step);
    SHOW(model.u.data(), n);
    SHOW(model.next.data(), n);
    SHOW(a, n);
    SHOW(b, n);
  }
}
