#include "columns.h"

constexpr double dt = 0.3;

// The right-hand side takes the place of the temperature.
struct Forward {
  using upper = inout_accessor<0, extent<0, 0, 0, 0, -1, 0>>;
  using gamma = inout_accessor<1, extent<0, 0, 0, 0, -1, 0>>;
  using temp = inout_accessor<2, extent<0, 0, 0, 0, -1, 0>>;
  using kappa = in_accessor<3, extent<0, 0, 0, 0, 0, 1>>;
  using dz = in_accessor<4, extent<0, 0, 0, 0, 0, 1>>;
  using param_list = make_param_list<upper, gamma, temp, kappa, dz>;

  template <bool has_below, bool has_above>
  GT_FUNCTION static void eliminate(auto& at) {
    double above = 0, diagonal = at(dz()), source = at(dz()) * at(temp());
    if constexpr (has_above) {
      above = -2 * dt * at(kappa(0, 0, 1)) / (at(dz()) + at(dz(0, 0, 1)));
      diagonal -= above;
    }
    if constexpr (has_below) {
      const double below = at(upper(0, 0, -1));
      source -= below * at(temp(0, 0, -1));
      diagonal -= below * (1 + at(gamma(0, 0, -1)));
    }
    const double pivot = 1 / diagonal;
    at(upper()) = above;
    at(gamma()) = above * pivot;
    at(temp()) = source * pivot;
  }

  GT_FUNCTION static void apply(auto&& at, First) { eliminate<false, true>(at); }
  GT_FUNCTION static void apply(auto&& at, Middle) { eliminate<true, true>(at); }
  GT_FUNCTION static void apply(auto&& at, Last) { eliminate<true, false>(at); }
};

struct Backward {
  using temp = inout_accessor<0, extent<0, 0, 0, 0, 0, 1>>;
  using gamma = in_accessor<1>;
  using param_list = make_param_list<temp, gamma>;

  GT_FUNCTION static void apply(auto&& at, AllButLast) {
    at(temp()) -= at(gamma()) * at(temp(0, 0, 1));
  }
};

EXPORT void run(int, int ni, int nj, int nk, const Strided* arrays) {
  const auto sweeps = [](auto temp, auto kappa, auto dz) {
    GT_DECLARE_TMP(double, upper, gamma);
    return multi_pass(execute_forward().stage(Forward(), upper, gamma, temp, kappa, dz),
                      execute_backward().stage(Backward(), temp, gamma));
  };
  gt::stencil::run(sweeps, Backend(), make_grid(ni, nj, nk), from(arrays[0]), from(arrays[1]),
                   from(arrays[2]));
}
