// Runs Halide's parallel loops on OpenMP's threads. A second pool would have to share the cores
// with those, which spin for a while after each parallel region.
#include <cstdint>

using Task = int (*)(void* context, int index, std::uint8_t* closure);
using ParallelFor = int (*)(void* context, Task task, int first, int count, std::uint8_t* closure);

extern "C" ParallelFor halide_set_custom_do_par_for(ParallelFor);

namespace {

int parallel_for(void* context, Task task, int first, int count, std::uint8_t* closure) {
  int status = 0;
#pragma omp parallel for schedule(guided) reduction(| : status)
  for (int index = first; index < first + count; ++index) status |= task(context, index, closure);
  return status;
}

[[gnu::constructor]] void install() { halide_set_custom_do_par_for(parallel_for); }

}  // namespace
