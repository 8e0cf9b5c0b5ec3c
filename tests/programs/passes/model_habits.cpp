// The ways in which models spell their subscripts cost them neither fusion, threads nor vectors.
// expect: parallel
// expect: host
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_TIME_STEPS=2
// explain: the nests advance together along k, with rings of rows for data
// explain: the nests advance together along level
// explain: the nests advance together along row
// explain: the plane loop, with the next 1, is shared among threads
// explain: the cell loop is vectorised
// explain: the slab loop reduces largest in chunks
#include <algorithm>
#include <vector>

#include "case.h"

struct Field {
  Field(int nk, int nj, int ni, int width, int seed)
      : halo(width), row(ni + 2 * halo), plane(row * (nj + 2 * halo)), data(plane * (nk + 2 * halo)) {
    double* values = field(data.size(), seed);
    std::copy_n(values, data.size(), data.begin());
    free(values);
  }
  double& operator()(int i, int j, int k) { return data[i + halo + (j + halo) * row + (k + halo) * plane]; }
  int halo;
  long row, plane;
  std::vector<double> data;
};

// Each field has a halo of its own width.
#pragma stencil kernel scratch(flux)
void own_halos(int nk, int nj, int ni, Field& q, Field& flux) {
  for (int k = 0; k <= nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) flux(i, j, k) = q(i, j, k) * q(i, j, k - 1);
  for (int k = 0; k < nk; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) q(i, j, k) += 0.1 * (flux(i, j, k + 1) - flux(i, j, k));
}

#pragma stencil kernel
void clamped(int nk, int ni, double* q, double* flux) {
  for (int level = 0; level < nk; ++level) {
    const int above = level > 0 ? level - 1 : 0;
    for (int i = 0; i < ni; ++i) flux[level * ni + i] = q[level * ni + i] - q[above * ni + i];
  }
  for (int level = 0; level < nk - 1; ++level)
    for (int i = 0; i < ni; ++i) q[level * ni + i] -= 0.1 * (flux[(level + 1) * ni + i] - flux[level * ni + i]);
}

// The branch sets a weight beside the donor's index.
#pragma stencil kernel
void donor(int nj, int ni, const double* v, double* q, double* flux) {
  for (int row = 1; row < nj; ++row)
    for (int i = 0; i < ni; ++i) {
      const double speed = v[row * ni + i] - 1;
      double weight;
      int from;
      if (speed > 0) {
        weight = 1 - speed;
        from = row - 1;
      } else {
        from = row;
        weight = 1 + speed * from;
      }
      flux[row * ni + i] = weight * q[from * ni + i];
    }
  for (int row = 1; row < nj - 1; ++row)
    for (int i = 0; i < ni; ++i) q[row * ni + i] -= 0.1 * (flux[(row + 1) * ni + i] - flux[row * ni + i]);
}

struct State {
  double& operator()(int n, int k, int j, int i) { return data[i + ni * (j + nj * (k + nk * n))]; }
  int nk, nj, ni;
  double* data;
};

// Nothing relates the loops' bounds to the distance between the components.
#pragma stencil kernel
void components(State& u, int ke, int je, int ie) {
  for (int plane = 0; plane <= ke; ++plane)
    for (int j = 0; j <= je; ++j)
      for (int i = 0; i <= ie; ++i) {
        u(0, plane, j, i) += u(1, plane, j, i);
        u(2, plane, j, i) /= u(0, plane, j, i);
      }
}

// Multiples of a small distance are no components.
#pragma stencil kernel
void dilated(int nj, int ni, int s, double* t, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) t[j * ni + i] *= 0.5;
  for (int j = 0; j < nj - 4; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = t[j * ni + i] + t[(j + s) * ni + i] + t[(j + 2 * s) * ni + i];
}

int order[3] = {2, 0, 1};

#pragma stencil kernel
void permuted(int nj, int ni, const double* in, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int cell = 0; cell < ni; ++cell)
      for (int n = 0; n < 3; ++n) out[(order[n] * nj + j) * ni + cell] = in[j * ni + cell] + n;
}

// The sum in order must not join the loop that has threads.
#pragma stencil kernel
double norms(int nk, int ni, const double* r, double* sums) {
  double largest = 0, total = 0;
  for (int slab = 0; slab < nk; ++slab) {
    double sum = 0;
    for (int i = 0; i < ni; ++i) {
      sum += r[slab * ni + i];
      if (r[slab * ni + i] > largest) largest = r[slab * ni + i];
    }
    sums[slab] = sum;
  }
  for (int slab = 0; slab < nk; ++slab) total += sums[slab];
  return total * largest;
}

int main() {
  FOR_EACH_SHAPE {
    Field q(nk, nj, ni, 1, 1), flux(nk, nj, ni, 3, 2);
    own_halos(nk, nj, ni, q, flux);
    SHOW(q.data.data(), q.data.size());
    double *a = field(n, 3), *b = field(n, 4), *c = field(n, 5), *three = field(3 * n, 6);
    clamped(nk * nj, ni, a, b);
    donor(nk * nj, ni, c, a, b);
    dilated(nk * nj, ni, 2, a, b);
    SHOW(a, n);
    SHOW(b, n);
    State u = {nk, nj, ni, three};
    components(u, nk - 1, nj - 1, ni - 1);
    SHOW(three, 3 * n);
    permuted(nk * nj, ni, a, three);
    SHOW(three, 3 * n);
    printf("%a\n", norms(nk * nj, ni, c, b));
    free(a), free(b), free(c), free(three);
  }
}
