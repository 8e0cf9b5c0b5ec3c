// Times the variants of one workload against each other, and compares their results.
//
//   harness REPETITIONS POINTS FIELDS RESULTS SIZE,SIZE,... LIBRARY...
//
// Prints a line for each library: its median time in seconds, and 1 if every run gave the bits of
// the first library, or else 0. Loading the variants keeps the compiler from seeing their sizes.
#include <dlfcn.h>
#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "variant.h"

namespace {

// A vector has malloc's alignment, as most users' fields do.
using Field = std::vector<double>;

struct Variant {
  decltype(&run) entry;
  std::vector<double> seconds;
  bool identical = true;
};

Variant load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, "run") : nullptr;
  if (!entry) throw std::runtime_error(dlerror());
  return {.entry = reinterpret_cast<decltype(&run)>(entry)};
}

std::vector<int> parse_sizes(const std::string& text) {
  std::vector<int> sizes;
  std::istringstream stream(text);
  for (std::string size; std::getline(stream, size, ',');) sizes.push_back(std::stoi(size));
  return sizes;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// The data that all variants run on, at the same addresses.
class Fields {
 public:
  Fields(std::size_t points, int count, int results) : fields_(count, Field(points)) {
    std::mt19937_64 engine;
    std::uniform_real_distribution<double> values(0.5, 1.5);
    for (Field& field : fields_) {
      std::generate(field.begin(), field.end(), [&] { return values(engine); });
      pointers_.push_back(field.data());
    }
    initial_.assign(fields_.begin(), fields_.begin() + results);
  }

  double* const* pointers() { return pointers_.data(); }
  void reset() { std::copy(initial_.begin(), initial_.end(), fields_.begin()); }

  void keep_as_expected() {
    expected_.assign(fields_.begin(), fields_.begin() + std::ssize(initial_));
  }

  bool as_expected() const {
    return std::equal(expected_.begin(), expected_.end(), fields_.begin(), [](auto& a, auto& b) {
      return std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
    });
  }

 private:
  std::vector<Field> fields_, initial_, expected_;
  std::vector<double*> pointers_;
};

// Only reads, so that it leaves no dirty lines for the timed run to write back.
void flush_caches() {
  constexpr std::size_t mebibyte = std::size_t{1} << 20, line = 64;
  static const std::vector<char> ballast(std::max(256, 16 * omp_get_max_threads()) * mebibyte, 1);
  const volatile char* bytes = ballast.data();
#pragma omp parallel for
  for (std::size_t i = 0; i < ballast.size(); i += line) static_cast<void>(bytes[i]);
}

void time_once(Variant& variant, const std::vector<int>& sizes, Fields& fields) {
  fields.reset();
  flush_caches();
  const auto start = std::chrono::steady_clock::now();
  variant.entry(sizes.data(), fields.pointers());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  variant.seconds.push_back(elapsed.count());
  variant.identical &= fields.as_expected();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int repetitions = std::stoi(arguments.at(0));
  Fields fields(std::stoul(arguments.at(1)), std::stoi(arguments.at(2)),
                std::stoi(arguments.at(3)));
  const std::vector<int> sizes = parse_sizes(arguments.at(4));
  std::vector<Variant> variants;
  for (std::size_t i = 5; i < arguments.size(); ++i) variants.push_back(load(arguments[i]));

  variants.at(0).entry(sizes.data(), fields.pointers());
  fields.keep_as_expected();

  std::vector<Variant*> order;
  order.reserve(variants.size());
  for (Variant& variant : variants) order.push_back(&variant);
  std::mt19937 engine;
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    std::shuffle(order.begin(), order.end(), engine);
    for (Variant* variant : order) time_once(*variant, sizes, fields);
  }
  for (const Variant& variant : variants)
    std::printf("%.9f %d\n", median(variant.seconds), variant.identical);
}
