// Minima and maxima that are nested deep keep their types, and must not grow as the C++ compiler
// reads them.
// output: stencil_imin(
// output: stencil_lmin(
// output: stencil_umin(
// output: stencil_ulmin(
#include <algorithm>

#include "case.h"

#define CLAMP_1(x, at) std::min(std::max(x, low[at]), high[at])
#define CLAMP_4(x, at) CLAMP_1(CLAMP_1(CLAMP_1(CLAMP_1(x, at), at + 1), at + 2), at + 3)
#define CLAMP_16(x) CLAMP_4(CLAMP_4(CLAMP_4(CLAMP_4(x, 0), 4), 8), 12)

#pragma stencil kernel
template <class T>
void clamp_all(int n, const T* low, const T* high, T* values) {
  for (int i = 0; i < n; ++i) values[i] = CLAMP_16(values[i]) * T(3) / T(2);
}

// The values span a quarter of a signed type's range, and all of an unsigned one's.
template <class T>
void run(int n) {
  constexpr int shift = T(-1) < T(0) ? 2 : 0;
  T low[16], high[16];
  T* values = static_cast<T*>(calloc(n, sizeof(T)));
  const auto draw = [](uint64_t seed) { return T(T(seed * 0x9e3779b97f4a7c15u) >> shift); };
  for (int at = 0; at < 16; ++at) {
    low[at] = std::min({draw(at + 1), draw(at + 21), draw(at + 42), draw(at + 63)});
    high[at] = std::max({draw(at + 2), draw(at + 25), draw(at + 47), draw(at + 69)});
  }
  for (int i = 0; i < n; ++i) values[i] = draw(i);
  clamp_all(n, low, high, values);
  SHOW(values, n);
}

int main() {
  for (const int n : {0, 1, 37, 5000}) run<int>(n), run<long>(n), run<unsigned>(n), run<unsigned long>(n);
}
