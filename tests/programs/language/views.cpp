// The optional header: views, arrays and index spaces.
// explain: the j loop is shared among threads
#include <stencil/stencil.h>

#include "case.h"

#pragma stencil kernel
void smooth(stencil::view<const double, 2> in, stencil::view<double, 2> out) {
  for (stencil::index j = 1; j < in.extent[0] - 1; ++j)
    for (stencil::index i = 1; i < in.extent[1] - 1; ++i) out(j, i) = in(j - 1, i) + in(j, i + 1);
}

#pragma stencil kernel
void sample(int nj, int ni, const stencil::array<double, 2>& in, stencil::array<double, 2>& out) {
  for (auto [j, i] : stencil::map({0, nj, 2}, {0, ni})) {
    if (i == 1) continue;
    out(j, i) = 0.5 * in(j, i);
  }
}

#pragma stencil kernel
void sweep(int nj, int ni, const stencil::view<double, 2, stencil::layout::left>& a) {
  for (const auto [j, i] : stencil::map({nj - 2, -1, -1}, {0, ni})) a(i, j) += 0.25 * a(i, j + 1);
}

int main() {
  FOR_EACH_SHAPE {
    const int rows = nk * nj;
    double *in = field(n, 1), *out = field(n, 2);
    smooth({in, {rows, ni}}, {out, {rows, ni}});
    stencil::array<double, 2> a({rows, ni}), b({rows, ni});
    for (auto [j, i] : stencil::map({0, rows}, {0, ni})) a(j, i) = out[j * ni + i];
    sample(rows, ni, a, b);
    for (auto [j, i] : stencil::map({0, rows}, {0, ni})) out[j * ni + i] += b(j, i);
    sweep(rows, ni, {out, {ni, rows}});
    SHOW(out, n);
  }
}
