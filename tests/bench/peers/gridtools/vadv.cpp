#include "columns.h"

constexpr double dtr = 3.0;

struct Forward {
  using upper = inout_accessor<0, extent<0, 0, 0, 0, -1, 0>>;
  using rhs = inout_accessor<1, extent<0, 0, 0, 0, -1, 0>>;
  using utens_stage = in_accessor<2>;
  using u_stage = in_accessor<3, extent<0, 0, 0, 0, -1, 1>>;
  using wcon = in_accessor<4, extent<0, 1, 0, 0, 0, 1>>;
  using u_pos = in_accessor<5>;
  using utens = in_accessor<6>;
  using param_list = make_param_list<upper, rhs, utens_stage, u_stage, wcon, u_pos, utens>;

  template <bool has_below, bool has_above>
  GT_FUNCTION static void eliminate(auto& at) {
    double above = 0, diagonal = dtr;
    double source = dtr * at(u_pos()) + at(utens()) + at(utens_stage());
    if constexpr (has_above) {
      above = 0.125 * (at(wcon(1, 0, 1)) + at(wcon(0, 0, 1)));
      source -= above * (at(u_stage(0, 0, 1)) - at(u_stage()));
      diagonal -= above;
    }
    if constexpr (has_below) {
      const double below = -0.125 * (at(wcon(1, 0, 0)) + at(wcon()));
      source -= below * (at(u_stage(0, 0, -1)) - at(u_stage()) + at(rhs(0, 0, -1)));
      diagonal -= below * (1 + at(upper(0, 0, -1)));
    }
    const double pivot = 1 / diagonal;
    at(upper()) = above * pivot;
    at(rhs()) = source * pivot;
  }

  GT_FUNCTION static void apply(auto&& at, First) { eliminate<false, true>(at); }
  GT_FUNCTION static void apply(auto&& at, Middle) { eliminate<true, true>(at); }
  GT_FUNCTION static void apply(auto&& at, Last) { eliminate<true, false>(at); }
};

// The solution takes the place of the right-hand side.
struct Backward {
  using utens_stage = inout_accessor<0>;
  using rhs = inout_accessor<1, extent<0, 0, 0, 0, 0, 1>>;
  using upper = in_accessor<2>;
  using u_pos = in_accessor<3>;
  using param_list = make_param_list<utens_stage, rhs, upper, u_pos>;

  GT_FUNCTION static void apply(auto&& at, AllButLast) {
    at(rhs()) -= at(upper()) * at(rhs(0, 0, 1));
    at(utens_stage()) = dtr * (at(rhs()) - at(u_pos()));
  }

  GT_FUNCTION static void apply(auto&& at, Last) {
    at(utens_stage()) = dtr * (at(rhs()) - at(u_pos()));
  }
};

EXPORT void run(int, int ni, int nj, int nk, const Strided* arrays) {
  const auto sweeps = [](auto utens_stage, auto u_stage, auto wcon, auto u_pos, auto utens) {
    GT_DECLARE_TMP(double, upper, rhs);
    return multi_pass(execute_forward()
                          .k_cached(cache_io_policy::flush(), upper, rhs)
                          .stage(Forward(), upper, rhs, utens_stage, u_stage, wcon, u_pos, utens),
                      execute_backward()
                          .k_cached(cache_io_policy::fill(), rhs)
                          .stage(Backward(), utens_stage, rhs, upper, u_pos));
  };
  gt::stencil::run(sweeps, Backend(), make_grid(ni - 1, nj, nk), from(arrays[0]), from(arrays[1]),
                   from(arrays[2]), from(arrays[3]), from(arrays[4]));
}
