#include "backend.h"

struct Step {
  using next = inout_accessor<0>;
  using now = in_accessor<1, extent<-1, 1, -1, 1, -1, 1>>;
  using param_list = make_param_list<next, now>;

  GT_FUNCTION static void apply(auto&& at) {
    at(next()) =
        at(now()) + 0.1 * (at(now(-1, 0, 0)) + at(now(1, 0, 0)) + at(now(0, -1, 0)) +
                           at(now(0, 1, 0)) + at(now(0, 0, -1)) + at(now(0, 0, 1)) - 6 * at(now()));
  }
};

EXPORT void run(int steps, int ni, int nj, int nk, const Strided* arrays) {
  for (int step = 0; step < steps; ++step)
    run_single_stage(Step(), Backend(), make_grid(ni - 2, nj - 2, nk - 2),
                     from(arrays[1 - step % 2], 1, 1, 1), from(arrays[step % 2], 1, 1, 1));
}
