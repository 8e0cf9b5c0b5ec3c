// Members, swapped vectors, a template and complex numbers.
#include <complex>
#include <cstdio>
#include <utility>
#include <vector>

struct Rod {
  std::vector<double> now = {1, 2, 4, 8, 16, 32, 64, 128};
  std::vector<double> next = now;

#pragma stencil kernel
  void advance(int steps, int n) {
    for (int t = 0; t < steps; ++t) {
      for (int i = 1; i < n - 1; ++i) next[i] = 0.5 * (now[i - 1] + now[i + 1]);
      std::swap(now, next);
    }
  }
};

#pragma stencil kernel
template <class Real>
void scale(int n, const Real* in, Real* out) {
  for (int i = 0; i < n; ++i) out[i] = 3 * in[i];
}

#pragma stencil kernel
void rotate(int n, std::complex<double>* z, std::complex<double> by) {
  for (int i = 0; i < n; ++i) z[i] = z[i] * by;
}

// Arrays that nothing else can reach, and that outlive the region.
#pragma stencil kernel
double keep(int n, const double* in) {
  double fixed[8] = {};
  std::vector<double> sized(n);
  for (int i = 0; i < n; ++i) sized[i] = fixed[i] = in[i] + 1;
  return fixed[2] * sized[3];
}

int main() {
  Rod rod;
  rod.advance(3, 8);
  float narrow[3] = {1, 2, 3};
  scale(3, narrow, narrow);
  scale(8, rod.now.data(), rod.now.data());
  scale<float>(0, nullptr, nullptr);
  std::complex<double> z[2] = {{1, 2}, {3, 4}};
  rotate(2, z, {0, 1});
  std::printf("%a\n", keep(8, rod.now.data()));
  std::printf("%a %a %a %a\n", rod.now[5], rod.next[5], narrow[1], z[1].real());
}
