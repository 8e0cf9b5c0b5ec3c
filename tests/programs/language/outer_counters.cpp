// Counters that are globals or members keep their last values, and helpers may read them.
// expect: fallback
#include "case.h"

int row, column;
static double weight() { return 1.0 / (1 + row + column); }

#pragma stencil kernel
void weigh(int nj, int ni, const double* in, double* out) {
  for (row = 0; row < nj; ++row)
    for (column = 1; column < ni; column += 2)
      out[row * ni + column] = weight() * in[row * ni + column];
}

// `seen` may point at the counter.
#pragma stencil kernel
void watch(int n, const int* seen, double* out) {
  for (row = 0; row < n; ++row) out[row] += *seen;
}

static void skip() { ++row; }

#pragma stencil kernel
void hop(int n, double* out) {
  for (row = 0; row < n; ++row) {
    out[row] *= 2;
    skip();
  }
}

struct Model {
  int nj, ni;
  int j = -7, i = -7;
  [[nodiscard]] int here() const { return j * ni + i; }

#pragma stencil kernel
  void add(const double* in, double* out) {
    for (j = 0; j < nj; ++j)
      for (this->i = 0; i < ni; i++) out[here()] += in[here()];
  }
};

int main() {
  FOR_EACH_SHAPE {
    double *in = field(n, 1), *out = field(n, 2);
    row = column = -7;
    weigh(nk * nj, ni, in, out);
    printf("%d %d\n", row, column);
    watch(nk * nj * ni, &row, out);
    hop(nk * nj * ni, out);
    Model model{nk * nj, ni};
    model.add(in, out);
    printf("%d %d %d\n", row, model.j, model.i);
    SHOW(out, n);
  }
}
