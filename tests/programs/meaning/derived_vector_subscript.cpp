// A class that derives from std::vector has its own operator[] and size(), which apply only once.
// expect: parallel
#include <vector>

#include "case.h"

struct Field : std::vector<double> {  // With one ghost cell at each end.
  explicit Field(int n) : std::vector<double>(n + 4) {}
  double& operator[](int i) { return std::vector<double>::operator[](i + 1); }
  size_t size() const { return std::vector<double>::size() - 4; }
};

#pragma stencil kernel
void gradient(int n, Field& d, double* out) {
  for (int i = 0; i < n; ++i) out[i] = d[i + 1] - d[i - 1];
}

#pragma stencil kernel
void mark(const Field& d, double* out) {
  for (size_t i = 0; i < d.size(); ++i) out[i] = i;
}

int main() {
  const int n = 200000;
  Field d(n);
  for (int i = -1; i <= n; ++i) d[i] = double(i) * i;
  double* out = field(n, 1);
  gradient(n, d, out);
  SHOW(out, n);
  out = field(n, 1);
  mark(d, out);
  SHOW(out, n);
}
