// A value that neighbouring points share is computed once, along every axis, and keeps its bits.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0 -DSTENCIL_MIN_TILE=2 -DSTENCIL_CACHE_BYTES=4096
// explain: plane buffers hold fz from plane to plane
// explain: line buffers hold fy from row to row
// explain: row buffers hold fx from column to column
// explain: plane buffers hold limited from plane to plane
// explain: row buffers hold state from column to column
// explain: row buffers hold slope from column to column
// explain: row buffers hold speed from column to column
// explain-not: buffers hold skipped
// mpi: reads past its arrays
#include <vector>

#include "case.h"

#define AT(k, j, i) (((k) * nj + (j)) * ni + (i))

static double limited(double a, double b) { return a * b * (a + b) / (a * a + b * b + 1e-9); }

#pragma stencil kernel
void divergence(int nk, int nj, int ni, const double* q, double* out) {
  std::vector<double> fx(nk * nj * ni), fy(nk * nj * ni), fz(nk * nj * ni);
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni; ++i) fx[AT(k, j, i)] = limited(q[AT(k, j, i - 1)], q[AT(k, j, i)]);
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 1; j < nj; ++j)
      for (int i = 1; i < ni - 1; ++i) fy[AT(k, j, i)] = limited(q[AT(k, j - 1, i)], q[AT(k, j, i)]);
  for (int k = 1; k < nk; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) fz[AT(k, j, i)] = limited(q[AT(k - 1, j, i)], q[AT(k, j, i)]);
  for (int k = 1; k < nk - 1; ++k)
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i)
        out[AT(k, j, i)] = fx[AT(k, j, i + 1)] - fx[AT(k, j, i)] + fy[AT(k, j + 1, i)] - fy[AT(k, j, i)] +
                           fz[AT(k + 1, j, i)] - fz[AT(k, j, i)];
}

// Two planes are kept, and each moves down as it is read.
#pragma stencil kernel
void three_planes(int nk, int nj, int ni, const double* q, double* out) {
  for (int k = 1; k < nk - 2; ++k)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) {
        const int c = AT(k, j, i), s = nj * ni;
        out[c] += limited(q[c + s], q[c + 2 * s]) - 2 * limited(q[c], q[c + s]) + limited(q[c - s], q[c]);
      }
}

// What fills one buffer shares columns of its own. Columns that no point needs are not computed.
#pragma stencil kernel
void cascade(int nj, int ni, const double* q, double* out) {
  const auto slope = [&](int c) { return (q[c + 1] - q[c]) / (q[c + 1] + q[c]) / (1 + q[c]); };
  const auto state = [&](int c) { return q[c] + limited(slope(c - 1), slope(c)); };
  const auto skipped = [&](int c) { return q[c] / (1 + q[c] / (2 + q[c])); };
  for (int j = 0; j < nj; ++j)
    for (int i = 2; i < ni - 1; ++i) {
      const int c = j * ni + i;
      out[c] += state(c) - state(c - 1) + skipped(c + 1) * skipped(c - 1);
    }
}

// What two results share is kept, and each is worked out from that.
#pragma stencil kernel
void two_results(int nj, int ni, const double* q, double* first, double* second) {
  for (int j = 0; j < nj; ++j)
    for (int i = 1; i < ni - 1; ++i) {
      const int c = j * ni + i;
      const double speed = q[c - 1] / (q[c] + q[c - 1] / (1 + q[c])), speed_east = q[c] / (q[c + 1] + q[c] / (1 + q[c + 1]));
      const double energy = speed * speed, energy_east = speed_east * speed_east;
      const double mass = speed * q[c], mass_east = speed_east * q[c + 1];
      first[c] = mass_east - mass;
      second[c] = energy_east - energy;
    }
}

// A buffer is as long as the rows are, whatever the limit.
#pragma stencil kernel
void band(int nj, int ni, int cap, const double* q, double* out) {
  for (int j = 0; j < nj && j < ni - 1; ++j)
    for (int i = 1; i < (j < cap ? j : cap); ++i) {
      const int c = j * ni + i;
      out[c] += limited(q[c], q[c + 1]) - limited(q[c - 1], q[c]);
    }
}

// Names such as a class gives its members are not captured by the run-time header's macros.
#pragma stencil kernel
void member_names(int width_, int n_, const double* next_, double* to_) {
  for (int kept_ = 0; kept_ < width_; ++kept_)
    for (int i = 1; i < n_ - 1; ++i) to_[kept_ * n_ + i] = next_[kept_ * n_ + i - 1] + next_[kept_ * n_ + i + 1];
}

int main() {
  FOR_EACH_SHAPE {
    double *q = field(n, 1), *out = field(n, 2), *other = field(n, 3);
    divergence(nk, nj, ni, q, out);
    three_planes(nk, nj, ni, q, out);
    cascade(nk * nj, ni, q, out);
    band(nk * nj, ni, 2147483647, q, out);
    SHOW(out, n);
    two_results(nk * nj, ni, q, out, other);
    SHOW(out, n);
    SHOW(other, n);
    member_names(nk * nj, ni, q, other);
    SHOW(other, n);
    free(q), free(out), free(other);
  }
}
