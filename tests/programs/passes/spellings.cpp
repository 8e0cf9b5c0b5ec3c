// A stencil gets line buffers however it is spelled, and keeps its bits.
// expect: parallel
// build-flags: -DSTENCIL_MIN_WORK=0
// explain: line buffers hold lap from row to row: 24 operations
// explain: line buffers hold term from row to row: 24 operations
// explain: line buffers hold work from row to row: 24 operations
// mpi: reads past its arrays
// explain-not: takes in the definition of pivot
#include <vector>

#include "case.h"

#define AT(j, i) ((j) * ni + (i))
#define LAP(j, i) \
  (4 * in[AT(j, i)] - (in[AT(j, i - 1)] + in[AT(j, i + 1)] + in[AT(j - 1, i)] + in[AT(j + 1, i)]))

#pragma stencil kernel
void hoisted(int nj, int ni, const double* in, const double* w, double* out) {
  auto lap = [&](int j, int i) { return LAP(j, i); };
  for (int j = 2; j < nj - 2; ++j) {
    const double factor = w[j];
    for (int i = 2; i < ni - 2; ++i)
      out[AT(j, i)] = factor * (4 * lap(j, i) - (lap(j, i - 1) + lap(j, i + 1) + lap(j - 1, i) + lap(j + 1, i)));
  }
}

#pragma stencil kernel
void expanded(int nj, int ni, const double* in, const double* w, double* out) {
  for (int i = 2; i < ni - 2; ++i)
    for (int j = 2; j < nj - 2; ++j)
      out[AT(j, i)] = w[j] * (4 * LAP(j, i) - (LAP(j, i - 1) + LAP(j, i + 1) + LAP(j - 1, i) + LAP(j + 1, i)));
}

#pragma stencil kernel
void stored(int nj, int ni, const double* in, const double* w, double* out) {
  std::vector<double> work(nj * ni);
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i) work[AT(j, i)] = LAP(j, i);
  for (int j = 2; j < nj - 2; ++j) {
    const double* row = &work[AT(j, 0)];
    const double factor = w[j];
    for (int i = 2; i < ni - 2; ++i)
      out[AT(j, i)] = factor * (4 * row[i] - (row[i - 1] + row[i + 1] + row[i - ni] + row[i + ni]));
  }
}

// The terms under the condition would lie outside the array in the first and last rows.
#pragma stencil kernel
void guarded(int nj, int ni, const double* in, const double* w, double* out) {
  for (int j = 1; j < nj - 1; ++j)
    for (int i = 1; i < ni - 1; ++i)
      out[AT(j, i)] += w[j] < 0 ? LAP(j + 1, i) - LAP(j - 1, i) : LAP(j, i);
}

// The row overwrites what the factor was read from.
#pragma stencil kernel
void scaled(int nj, int ni, double* out) {
  for (int j = 0; j < nj; ++j) {
    const double pivot = out[AT(j, 0)];
    for (int i = 0; i < ni; ++i) out[AT(j, i)] /= pivot;
  }
}

int main() {
  FOR_EACH_SHAPE {
    double *in = field(n, 1), *w = field(nk * nj, 2), *out = field(n, 3);
    for (auto* kernel : {hoisted, expanded, stored, guarded}) {
      kernel(nk * nj, ni, in, w, out);
      scaled(nk * nj, ni, out);
      SHOW(out, n);
    }
  }
}
