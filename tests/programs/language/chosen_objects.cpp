// A reference to one of two structs reads the one that was chosen, as it is at the time.
// expect: parallel
#include <array>
#include <vector>

#include "case.h"

struct State {
  double rho, u;
  double momentum() const { return rho * u; }
};
using Components = std::array<double, 3>;

static const State& upwind(double speed, const State& left, const State& right) {
  return speed > 1 ? left : right;
}

#pragma stencil kernel
void fluxes(int n, const State* q, const Components* c, const double* speed, double* flux) {
  for (int i = 1; i < n; ++i) {
    State left = q[i - 1], right = q[i];
    double s = speed[i];
    const State& chosen = s > 1 ? left : right;
    const State copied = s > 1.2 ? left : s > 0.8 ? q[i] : right;
    s = 2 - s;
    left.rho += 1;
    // One side is outside the array wherever it is not chosen.
    const Components& side = i + 1 < n ? c[i + 1] : c[i - 1];
    double sum = 0;
    for (const double part : side) sum += part;
    flux[i] = chosen.momentum() + copied.rho + upwind(s, q[i - 1], q[i]).u + sum * side[1];
  }
}

// Only the condition keeps the subscripts from being read past their table, or through null.
#pragma stencil kernel
void copies(int n, int m, const int* from, const int* first, const State* q, State* out) {
  for (int i = 0; i < n; ++i) {
    const State& one = i < m ? q[from[i]] : q[i];
    const State& other = first ? q[*first] : one;
    out[i] = one.u > 1 ? one : other;
  }
}

int main() {
  FOR_EACH_SHAPE {
    double *states = field(2 * n, 1), *parts = field(3 * n, 2), *speed = field(n, 3), *flux = field(n, 4);
    std::vector<State> q(n), out(n);
    std::vector<Components> c(n);
    for (int i = 0; i < n; ++i) {
      q[i] = {states[2 * i], states[2 * i + 1]};
      c[i] = {parts[3 * i], parts[3 * i + 1], parts[3 * i + 2]};
    }
    fluxes(n, q.data(), c.data(), speed, flux);
    const std::vector<int> from(n / 2, n / 3);
    copies(n, n / 2, from.data(), nullptr, q.data(), out.data());
    SHOW(flux, n);
    for (int i = 0; i < n; ++i) flux[i] = out[i].rho - out[i].u;
    SHOW(flux, n);
    free(states), free(parts), free(speed), free(flux);
  }
}
