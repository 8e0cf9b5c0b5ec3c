// The memory limit: one pass that moves a workload's compulsory bytes and does next to nothing
// else.
//
// The first RESULTS fields are written, and read too if IN_PLACE; the next INPUTS are read.
// NON_TEMPORAL selects stores that bypass the caches. sizes[0] is the number of cache lines a
// field.
#include <cstddef>
#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "variant.h"

#ifndef RESULTS
#define RESULTS 1
#define INPUTS 1
#define IN_PLACE 0
#define NON_TEMPORAL 0
#endif

namespace {

constexpr std::size_t line = 64;

#if defined(__AVX512F__)
using Vector = __m512i;
[[maybe_unused]] void stream(Vector* to, Vector value) { _mm512_stream_si512(to, value); }
#elif defined(__AVX2__)
using Vector = __m256i;
[[maybe_unused]] void stream(Vector* to, Vector value) { _mm256_stream_si256(to, value); }
#elif defined(__x86_64__)
using Vector = __m128i;
[[maybe_unused]] void stream(Vector* to, Vector value) { _mm_stream_si128(to, value); }
#else
using Vector [[gnu::vector_size(16)]] = std::int64_t;
[[maybe_unused]] void stream(Vector* to, Vector value) { *to = value; }
#endif

Vector* first_whole_line(Field field) {
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(field.data) % line;
  return reinterpret_cast<Vector*>(static_cast<char*>(field.data) + skipped);
}

}  // namespace

void run(const int* sizes, const Field* fields) {
  const std::size_t vectors = (sizes[0] - 1) * (line / sizeof(Vector));
#pragma omp parallel
  {
    Vector* streams[RESULTS + INPUTS];
    for (int n = 0; n < RESULTS + INPUTS; ++n) streams[n] = first_whole_line(fields[n]);
#pragma omp for nowait
    for (std::size_t i = 0; i < vectors; ++i) {
      Vector value{};
      for (int n = IN_PLACE ? 0 : RESULTS; n < RESULTS + INPUTS; ++n) value += streams[n][i];
      for (int n = 0; n < RESULTS; ++n) {
        if constexpr (NON_TEMPORAL)
          stream(streams[n] + i, value);
        else
          streams[n][i] = value;
      }
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }
}
