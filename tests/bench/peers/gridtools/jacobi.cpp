#include "backend.h"

struct Sweep {
  using out = inout_accessor<0>;
  using in = in_accessor<1, extent<-1, 1, -1, 1>>;
  using param_list = make_param_list<out, in>;

  GT_FUNCTION static void apply(auto&& at) {
    at(out()) = 0.2 * (at(in()) + at(in(-1, 0)) + at(in(1, 0)) + at(in(0, -1)) + at(in(0, 1)));
  }
};

EXPORT void run(int steps, int ni, int nj, int nk, const Strided* arrays) {
  for (int sweep = 0; sweep < 2 * steps; ++sweep)
    run_single_stage(Sweep(), Backend(), make_grid(ni - 2, nj - 2, nk),
                     from(arrays[1 - sweep % 2], 1, 1), from(arrays[sweep % 2], 1, 1));
}
