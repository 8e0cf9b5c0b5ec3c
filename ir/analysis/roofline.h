// A forecast of a region's time before and after its passes, from its operations and its bytes.
// A loop whose length is not fixed counts as a hundred iterations, and no array as cached.
#pragma once

#include "ir/site.h"

namespace stencilcc::ir {

// How one of the source's nests runs. The amounts are those of one call.
struct Run {
  double bytes = 0;
  bool has_threads = false;
  bool has_vectors = false;
  double operations = 0;  // With those of a vector as fewer.
};

struct NestForecast {
  Location location;
  double points = 0;
  double operations = 0;
  Run before;
  Run after;
};

struct Forecast {
  std::vector<NestForecast> nests;
  double entry = 0;  // The work of the entry checks, on one thread.
  int sweeps = 0;    // The nests that are left.
  bool has_time_loop = false;
  std::vector<std::string> unstored;  // The arrays that no longer go to memory.

  [[nodiscard]] double operations() const;
  [[nodiscard]] double time(Run NestForecast::* run, int cores) const;
  [[nodiscard]] double gain(int cores) const;
  // For each point of the largest nest.
  [[nodiscard]] double bytes_a_point(Run NestForecast::* run) const;
  [[nodiscard]] bool waits_for_memory(int cores) const;
};

// `plain` is the instance as GTIR before any pass, and `tuned` is what the passes made of it.
Forecast forecast(const Instance& instance, const Region& plain, const Region& tuned);

}  // namespace stencilcc::ir
