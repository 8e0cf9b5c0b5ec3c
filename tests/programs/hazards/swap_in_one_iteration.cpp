// Loops whose iterations never meet, though one of them swaps two fields for all that follows.
// expect: parallel
#include <algorithm>
#include <utility>

#include "case.h"

#pragma stencil kernel
void one_step(int first, int steps, int nj, int ni, double* now, double* next, double* out) {
  for (int t = first; t < std::min(first + 1, steps); ++t) {
    for (int j = 0; j < nj; ++j)
      for (int i = 1; i < ni; ++i) next[j * ni + i] = now[j * ni + i] + now[j * ni + i - 1];
    std::swap(now, next);
  }
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = now[j * ni + i] - 2 * next[j * ni + i];
}

#pragma stencil kernel
void last_row(int nj, int ni, double* a, double* b, double* c, double* out) {
  for (int j = 0; j < nj; ++j) {
    for (int i = 0; i < ni; ++i) c[j * ni + i] *= 3;
    if (j == nj - 1) std::swap(a, b);
  }
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = a[j * ni + i] - 2 * b[j * ni + i];
}

#pragma stencil kernel
double with_a_maximum(int nj, int ni, double* a, double* b, const double* c, double* out) {
  double top = 0;
  for (int j = 0; j < nj; ++j) {
    for (int i = 0; i < ni; ++i) top = std::max(top, c[j * ni + i]);
    if (j == nj - 1) std::swap(a, b);
  }
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) out[j * ni + i] = a[j * ni + i] - 2 * b[j * ni + i];
  return top;
}

int main() {
  const int heights[] = {1, 7, 300}, ni = 260;
  for (const int nj : heights) {
    const int n = nj * ni;
    double *a = field(n, 1), *b = field(n, 2), *c = field(n, 3), *out = field(n, 4);
    for (int steps = 0; steps < 3; ++steps) {
      one_step(0, steps, nj, ni, a, b, out);
      SHOW(out, n);
    }
    last_row(nj, ni, a, b, c, out);
    SHOW(out, n);
    const double top = with_a_maximum(nj, ni, a, b, c, out);
    SHOW(&top, 1);
    SHOW(out, n);
  }
}
