#include "backend.h"

struct AddSquare {
  using out = inout_accessor<0>;
  using a = in_accessor<1>;
  using b = in_accessor<2>;
  using param_list = make_param_list<out, a, b>;

  GT_FUNCTION static void apply(auto&& at) { at(out()) = at(a()) + at(b()) * at(b()); }
};

EXPORT void run(int, int ni, int nj, int nk, const Strided* arrays) {
  run_single_stage(AddSquare(), Backend(), make_grid(ni, nj, nk), from(arrays[0]), from(arrays[1]),
                   from(arrays[2]));
}
