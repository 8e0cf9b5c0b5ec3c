// Part of runtime.h: moving cache lines. None of this changes a result.
#ifndef STENCIL_LINES_H
#define STENCIL_LINES_H
#pragma GCC system_header

#ifndef STENCIL_PREFETCH_BYTES
#define STENCIL_PREFETCH_BYTES 4096
#endif

static inline long stencil_worth_prefetching(long points_, long bytes_) {
  return points_ > 2 * STENCIL_CACHE_BYTES * stencil_threads() / bytes_;
}

// Into the second level: the first has too few misses under way to hide the memory's latency.
#define stencil_prefetch(element) \
  __builtin_prefetch((const void*)((unsigned long)&(element) + STENCIL_PREFETCH_BYTES), 0, 2)

// The ends of a row are stored in the usual way, which costs more than a short row gains.
static inline long stencil_worth_streaming(long points_, long bytes_, long row_) {
  return points_ > 2 * STENCIL_SHARED_CACHE_BYTES / bytes_ && row_ >= STENCIL_AT_LEAST(2048);
}

// The elements from this one up to the start of a cache line.
#define stencil_to_line(element) ((int)(-(unsigned long)&(element) % 64 / sizeof(element)))

#if defined(__AVX512F__)
#define STENCIL_VECTOR_BYTES 64
#define STENCIL_STREAM_VECTOR __builtin_ia32_movntpd512
#elif defined(__AVX__)
#define STENCIL_VECTOR_BYTES 32
#define STENCIL_STREAM_VECTOR __builtin_ia32_movntpd256
#else
#define STENCIL_VECTOR_BYTES 16
#define STENCIL_STREAM_VECTOR __builtin_ia32_movntpd
#endif
typedef double stencil_vector __attribute__((__vector_size__(STENCIL_VECTOR_BYTES), __may_alias__));

// Copies one cache line. If it `streams`, the old contents are not loaded first.
static inline void stencil_store_line(void* to_, const void* from_, int streams_) {
  if (!streams_ || (unsigned long)to_ % 64 != 0) {
    __builtin_memcpy(to_, from_, 64);
    return;
  }
  for (int byte_ = 0; byte_ < 64; byte_ += STENCIL_VECTOR_BYTES) {
    stencil_vector part_;
    __builtin_memcpy(&part_, (const char*)from_ + byte_, sizeof part_);
#if defined(__clang__) && defined(__x86_64__)
    __builtin_nontemporal_store(part_, (stencil_vector*)((char*)to_ + byte_));
#elif defined(__x86_64__)
    STENCIL_STREAM_VECTOR((double*)((char*)to_ + byte_), part_);
#else
    __builtin_memcpy((char*)to_ + byte_, &part_, sizeof part_);
#endif
  }
}

// Other threads may see streamed stores late, until this.
static inline void stencil_finish_lines(int streams_) {
#ifdef __x86_64__
  if (streams_) __builtin_ia32_sfence();
#endif
}

#endif
