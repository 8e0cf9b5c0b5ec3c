// expect: parallel
// Containers of structs, of arrays and of vectors.
// cuda: refused pointers that a GPU cannot follow
#include <array>
#include <span>
#include <vector>

#include "case.h"

struct State {
  double u, v;
  double energy() const { return u * u + v * v; }
};
using Table = std::vector<std::vector<double>>;

#pragma stencil kernel
void damp(std::vector<State>& states) {
  for (State& state : states) state.u /= 1 + state.energy();
}

#pragma stencil kernel
void gather(int n, std::span<const State> in, const int* from,
            std::vector<std::array<double, 2>>& out) {
  for (int i = 0; i < n; ++i) {
    const State state = in[from[i]];
    out[i][0] = state.u;
    out[i][1] = state.v;
  }
}

#pragma stencil kernel
void relax(int steps, int nj, int ni, Table& a, Table& b) {
  for (int t = 0; t < steps; ++t) {
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) b[j][i] = (a[j - 1][i] + a[j + 1][i] + a[j][i + 1]) / 3;
    std::swap(a, b);
  }
}

#pragma stencil kernel
void ragged(const Table& in, Table& out) {
  for (std::size_t j = 0; j < in.size(); ++j)
    for (std::size_t i = 0; i < in[j].size(); ++i) out[j][i] += 2 * in[j][i];
}

int main() {
  FOR_EACH_SHAPE {
    std::vector<State> states(n);
    std::vector<int> from(n);
    std::vector<std::array<double, 2>> pairs(n);
    for (int i = 0; i < n; ++i) states[i] = {i * 0.5, 1.0 / (i + 1)}, from[i] = i * 7 % n;
    damp(states);
    gather(n, states, from.data(), pairs);
    SHOW(pairs.data(), n);

    Table a(nk * nj, std::vector<double>(ni));
    Table b = a;
    for (int c = 0; c < n; ++c) a[c / ni][c % ni] = states[c].u;
    relax(3, nk * nj, ni, a, b);
    for (std::size_t j = 0; j < a.size(); ++j) a[j].resize(j % ni);
    ragged(a, b);
    ragged(a, a);
    for (const Table* table : {&a, &b})
      for (const auto& row : *table) SHOW(row.data(), row.size());
  }
}
