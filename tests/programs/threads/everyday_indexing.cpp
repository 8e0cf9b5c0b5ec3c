// Copies of strides, clamped `size_t` offsets, a table of tracers and a column's vectors all leave
// the innermost loops in vectors. A copy whose original has changed keeps its own value.
// expect: parallel
// explain: columns run side by side
// explain-not: may overlap
// explain-not: the i loop is sequential
// cuda: refused reached through pointers
#include <vector>

#include "case.h"

struct Grid {
  int ni, nj, nk, row;
  double* tracers[2];
};

#define AT(i, j, k) ((size_t(k) * (g.nj + 1) + (j)) * g.row + (i))

#pragma stencil kernel
void advect(const Grid& g, double* along, double* across) {
  const long row = g.row;
  for (int t = 0; t < 2; ++t) {
    double* q = g.tracers[t];
    for (int k = 0; k < g.nk; ++k)
      for (int j = 0; j < g.nj; ++j)
        for (int i = 0; i <= g.ni; ++i) along[AT(i, j, k)] = across[AT(i, j, k)] > 1 ? q[AT(i, j, k)] : 0;
    for (int k = 0; k < g.nk; ++k)
      for (int j = 0; j <= g.nj; ++j)
        for (int i = 0; i < g.ni; ++i) across[AT(i, j, k)] = 0.25 * q[AT(i, j, k)];
    for (int k = 0; k < g.nk; ++k)
      for (int j = 0; j < g.nj; ++j)
        for (int i = 0; i < g.ni; ++i) {
          const size_t c = AT(i, j, k);
          q[c] -= along[c + 1] - along[c] + across[c + row] - across[c];
        }
  }
}

#pragma stencil kernel
void upwind(const Grid& g, const double* w, double* out) {
  const long plane = long(g.row) * (g.nj + 1);
  for (int k = 0; k < g.nk; ++k)
    for (int j = 0; j < g.nj; ++j)
      for (int i = 0; i < g.ni; ++i) {
        const size_t c = AT(i, j, k), up = k < g.nk - 1 ? c + plane : c, down = k > 0 ? c - plane : c;
        out[c] = w[c] > 1 ? w[c] - w[down] : w[up] - w[c];
      }
}

#pragma stencil kernel
void solve(const Grid& g, double* a) {
  const int nk = g.nk;
#pragma omp parallel
  {
    std::vector<double> d(nk);
#pragma omp for collapse(2)
    for (int j = 0; j < g.nj; ++j)
      for (int i = 0; i < g.ni; ++i) {
        for (int k = 0; k < nk; ++k) d[k] = a[AT(i, j, k)] - (k > 0 ? 0.5 * d[k - 1] : 0.0);
        a[AT(i, j, nk - 1)] = d[nk - 1];
        for (int k = nk - 2; k >= 0; --k) a[AT(i, j, k)] = d[k] - 0.25 * a[AT(i, j, k + 1)];
      }
  }
}

#pragma stencil kernel
void narrowed(Grid& g, const double* in, double* out) {
  const int before = g.ni;
  g.ni /= 2;
  puts("narrowed");
  for (int i = 0; i < g.ni; ++i) out[i] = in[before - 1 - i];
}

int main() {
  FOR_EACH_SHAPE {
    const size_t size = size_t(nk) * (nj + 1) * (ni + 1);
    Grid g{ni, nj, nk, ni + 1, {field(size, 1), field(size, 2)}};
    double* out = field(size, 3);
    advect(g, field(size, 4), field(size, 5));
    upwind(g, g.tracers[0], out);
    solve(g, g.tracers[1]);
    narrowed(g, g.tracers[0], out);
    SHOW(out, size);
    SHOW(g.tracers[1], size);
  }
}
