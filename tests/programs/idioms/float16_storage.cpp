// Fields of _Float16 must keep their bits when the arithmetic is in float.
// expect: parallel host
#include <vector>

#include "case.h"

#pragma stencil kernel
void smooth(int n, const _Float16* in, _Float16* out) {
  for (int i = 1; i < n - 1; ++i) out[i] = _Float16(0.5f * (float(in[i - 1]) + float(in[i + 1])));
}

int main() {
  FOR_EACH_SHAPE {
    const double* values = field(n, 1);
    std::vector<_Float16> in(values, values + n), out(n);
    smooth(n, in.data(), out.data());
    SHOW(out.data(), n);
  }
}
