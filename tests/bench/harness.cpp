// The loops that are too slow in Python. harness.py loads them.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "variant.h"

namespace {

// SplitMix64, which needs no state and so gives the same values on any number of threads.
double noise(std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

template <typename Real>
void fill(Real* field, std::size_t points, std::uint64_t seed) {
#pragma omp parallel for
  for (std::size_t i = 0; i < points; ++i) field[i] = 0.5 + noise((seed << 40) + i);
}

// The largest difference over the largest expected value. It is zero only for identical bits.
template <typename Real>
double difference(const Real* actual, const Real* expected, std::size_t points) {
  if (std::memcmp(actual, expected, points * sizeof(Real)) == 0) return 0;
  double error = 0, scale = 0;
#pragma omp parallel for reduction(max : error, scale)
  for (std::size_t i = 0; i < points; ++i) {
    const double distance = std::abs(actual[i] - expected[i]);
    error = std::max(error, std::isnan(distance) ? HUGE_VAL : distance);
    scale = std::max<double>(scale, std::abs(expected[i]));
  }
  return std::max(error / scale, std::numeric_limits<double>::min());
}

template <typename Real>
bool ordinary(const Real* field, std::size_t points) {
  return std::all_of(field, field + points, [](Real x) { return x == 0 || std::isnormal(x); });
}

}  // namespace

extern "C" {

void fill_field(Field field, std::size_t points, bool single, std::size_t seed) {
  single ? fill<float>(field, points, seed) : fill<double>(field, points, seed);
}

double field_difference(Field actual, std::size_t points, bool single, Field expected) {
  return single ? difference<float>(actual, expected, points)
                : difference<double>(actual, expected, points);
}

bool field_is_ordinary(Field field, std::size_t points, bool single) {
  return single ? ordinary<float>(field, points) : ordinary<double>(field, points);
}

// Only reads, so that it leaves no dirty lines for the timed run to write back.
void flush_caches() {
  constexpr std::size_t mebibyte = std::size_t{1} << 20, line = 64;
  static const std::vector<char> ballast(std::max(256, 16 * omp_get_max_threads()) * mebibyte, 1);
  const volatile char* bytes = ballast.data();
#pragma omp parallel for
  for (std::size_t i = 0; i < ballast.size(); i += line) static_cast<void>(bytes[i]);
}

void repeat(decltype(&run) entry, const int* sizes, const Field* fields, int calls) {
  for (int call = 0; call < calls; ++call) entry(sizes, fields);
}

}  // extern "C"
