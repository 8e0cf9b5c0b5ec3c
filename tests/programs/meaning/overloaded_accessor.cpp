// An accessor has overloads with other origins, and the one that the source calls counts.
// expect: parallel
#include <vector>

#include "case.h"

class Field {
 public:
  explicit Field(int n) : cells_(n + 8) {}
  double& operator[](size_t position) { return cells_[position]; }  // Raw.
  double& operator[](int i) { return cells_[i + 2]; }               // Past the halo.

 private:
  std::vector<double> cells_;
};

#pragma stencil kernel
void gradient(int n, Field& f, double* out) {
  for (int i = 0; i < n; ++i) out[i] = f[i + 1] - f[i - 1];
}

int main() {
  const int n = 200000;
  Field f(n);
  for (int i = -2; i < n + 2; ++i) f[i] = double(i) * i;
  double* out = field(n, 1);
  gradient(n, f, out);
  printf("%g\n", out[0]);
}
