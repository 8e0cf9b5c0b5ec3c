// Only a table that cannot change has its entries put in, and each instance has its own.
// output: in[scrambled_2 + i]
// output: in[i - 3]
// output: in[i + 2]
// cuda: fallback
#include <array>

#include "case.h"

static int scrambled[3] = {0, 1, 2};

#pragma stencil kernel
void changing(int n, const double* in, double* out) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 3; k++) out[i] = 0.5 * out[i] + in[i + scrambled[k]];
}

#pragma stencil kernel
template <int Reach>
void spread(int n, const double* in, double* out) {
  static const int outer[] = {-Reach, Reach};
  const std::array<short, 2> inner = {1 - Reach, Reach - 1};
  for (int i = 3; i < n; i++)
    for (int k = 0; k < 2; k++) out[i] = 0.5 * out[i] + in[i + outer[k]] - in[i + inner[k]];
}

// Three components, and one in the subscript of another.
#pragma stencil kernel
void nested(int n, const int* lane, double* out) {
  for (int i = 0; i < n; i++) out[i] += lane[n + i] + lane[2 * n + i] * lane[lane[i] ? i : 2 * n + i];
}

// Written out, this would divide by a 0 that the compiler sees.
#pragma stencil kernel
void slopes(int n, const double* in, double* out) {
  const int steps[] = {0, 1, -1};
  for (int i = 1; i < n; i++)
    for (int k = 0; k < 3; k++) {
      const int d = steps[k];
      if (in[i + d] != in[i]) out[i] += (in[i + d] - in[i]) / d + i % d;
    }
}

int main() {
  const int n = 50;
  double *in = field(n + 10, 1), *out = field(n, 2);
  int lane[3 * n];
  for (int i = 0; i < 3 * n; i++) lane[i] = i % 7;
  scrambled[1] = 9;
  changing(n, in, out);
  spread<1>(n, in, out);
  spread<3>(n, in, out);
  nested(n, lane, out);
  slopes(n, in, out);
  SHOW(out, n);
}
