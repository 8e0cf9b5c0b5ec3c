// Four stages with cached temporaries; or, with FUSED, one stage that calls the others.
#include "backend.h"

struct Laplacian {
  using out = inout_accessor<0>;
  using in = in_accessor<1, extent<-1, 1, -1, 1>>;
  using param_list = make_param_list<out, in>;

  GT_FUNCTION static void apply(auto&& at) {
    at(out()) = 4 * at(in()) - (at(in(1, 0)) + at(in(-1, 0)) + at(in(0, 1)) + at(in(0, -1)));
  }
};

GT_FUNCTION double limited(double flux, double slope) { return flux * slope > 0 ? 0.0 : flux; }

template <int di, int dj>
struct Flux {
  using out = inout_accessor<0>;
  using in = in_accessor<1, extent<0, di, 0, dj>>;
  using lap = in_accessor<2, extent<0, di, 0, dj>>;
  using param_list = make_param_list<out, in, lap>;

  GT_FUNCTION static void apply(auto&& at) {
    at(out()) = limited(at(lap(di, dj)) - at(lap()), at(in(di, dj)) - at(in()));
  }
};

struct Update {
  using out = inout_accessor<0>;
  using in = in_accessor<1>;
  using coeff = in_accessor<2>;
  using flx = in_accessor<3, extent<-1, 0, 0, 0>>;
  using fly = in_accessor<4, extent<0, 0, -1, 0>>;
  using param_list = make_param_list<out, in, coeff, flx, fly>;

  GT_FUNCTION static void apply(auto&& at) {
    at(out()) = at(in()) - at(coeff()) * (at(flx()) - at(flx(-1, 0)) + at(fly()) - at(fly(0, -1)));
  }
};

struct Fused {
  using out = inout_accessor<0>;
  using in = in_accessor<1, extent<-2, 2, -2, 2>>;
  using coeff = in_accessor<2>;
  using param_list = make_param_list<out, in, coeff>;

  GT_FUNCTION static double lap(auto& at, int i, int j) {
    return 4 * at(in(i, j)) -
           (at(in(i + 1, j)) + at(in(i - 1, j)) + at(in(i, j + 1)) + at(in(i, j - 1)));
  }

  GT_FUNCTION static double flux(auto& at, int i, int j, int di, int dj) {
    return limited(lap(at, i + di, j + dj) - lap(at, i, j), at(in(i + di, j + dj)) - at(in(i, j)));
  }

  GT_FUNCTION static void apply(auto&& at) {
    at(out()) = at(in()) - at(coeff()) * (flux(at, 0, 0, 1, 0) - flux(at, -1, 0, 1, 0) +
                                          flux(at, 0, 0, 0, 1) - flux(at, 0, -1, 0, 1));
  }
};

EXPORT void run(int, int ni, int nj, int nk, const Strided* arrays) {
  const auto stages = [](auto out, auto in, auto coeff) {
#ifdef FUSED
    return execute_parallel().stage(Fused(), out, in, coeff);
#else
    GT_DECLARE_TMP(double, lap, flx, fly);
    return execute_parallel()
        .ij_cached(lap, flx, fly)
        .stage(Laplacian(), lap, in)
        .stage(Flux<1, 0>(), flx, in, lap)
        .stage(Flux<0, 1>(), fly, in, lap)
        .stage(Update(), out, in, coeff, flx, fly);
#endif
  };
  gt::stencil::run(stages, Backend(), make_grid(ni - 4, nj - 4, nk), from(arrays[0], 2, 2),
                   from(arrays[1], 2, 2), from(arrays[2], 2, 2));
}
