// Kernels of many signatures, for the bindings.
#include <complex>
#include <cstdint>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <vector>

namespace ocean {
constexpr int halo = 1;
enum class Mode { keep, flip };

#pragma stencil kernel
static void blur(int nj, int ni, int ld, Mode mode, const double* in, double* out) {
  if (nj < 3) return;
  const auto at = [=](int j, int i) { return j * ld + i; };
  std::printf("%s", "");
  for (int j = halo; j < nj - halo; ++j)
    for (int i = 0; i < ni; ++i)
      out[at(j, i)] = (mode == Mode::flip ? -1 : 1) * (in[at(j - halo, i)] + in[at(j + halo, i)]);
}
}  // namespace ocean

#pragma stencil kernel
template <class T>
T shift(std::size_t n, T by, T* a) {
  for (std::size_t i = 0; i < n; ++i) a[i] += by;
  return by;
}
template float shift(std::size_t, float, float*);
template long double shift(std::size_t, long double, long double*);
template std::int8_t shift(std::size_t, std::int8_t, std::int8_t*);
template std::uint16_t shift(std::size_t, std::uint16_t, std::uint16_t*);
template long long shift(std::size_t, long long, long long*);
template std::complex<float> shift(std::size_t, std::complex<float>, std::complex<float>*);
template std::complex<double> shift(std::size_t, std::complex<double>, std::complex<double>*);

#pragma stencil kernel
bool count(std::span<const bool> flags, bool wanted, const int* weights, long& total) {
  for (std::size_t i = 0; i < flags.size(); ++i)
    if (flags[i] == wanted) total += weights ? weights[i] : 1;
  return total > 2;
}

// The C library has a function of this name too.
#pragma stencil kernel
extern "C" void step(const int* N, const int* n, double (*size)[3], double* status, double* lambda) {
  for (int t = 0; t < *n; ++t) {
    for (int i = 0; i < *N; ++i) lambda[i] = status[i] + size[i][2];
    std::swap(status, lambda);
  }
}

// In the first, one shape is part of the other.
#pragma stencil kernel
void shapes(int n, int ld, double* rows, double* mixed) {
  for (int i = 0; i < n; ++i) rows[i] = 1;
  for (int j = 1; j < n; ++j)
    for (int i = 0; i < n; ++i) rows[j * ld + i] = mixed[j * ld + i];
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i) mixed[j * n + i] = 5;
}

#pragma stencil kernel
void risky(long room, int n, double* a) {
  if (room < 0) throw std::runtime_error("no such room");
  std::vector<double> work(room);
  std::printf("%.0s", reinterpret_cast<const char*>(work.data()));
  for (int i = 0; i < n; ++i) a[i] = 1;
}
