// Part of runtime.h: moving cache lines. None of this changes a result.
#ifndef STENCIL_LINES_H
#define STENCIL_LINES_H
#pragma GCC system_header

// How far ahead a row is prefetched. Zen 3 follows a row best by itself.
#ifndef STENCIL_PREFETCH_BYTES
#if defined(__AVX512F__)
#define STENCIL_PREFETCH_BYTES 4096
#elif defined(__znver3__)
#define STENCIL_PREFETCH_BYTES 0
#else
#define STENCIL_PREFETCH_BYTES 1344
#endif
#endif

static inline long stencil_worth_prefetching(long points_, long bytes_) {
  return !stencil_stays_cached(points_, bytes_);
}

static inline long stencil_worth_prefetching_levels(long points_, long bytes_, long level_bytes_) {
  return !stencil_levels_collide(level_bytes_) && stencil_worth_prefetching(points_, bytes_);
}

// The ends of a row are stored in the usual way. That can cost more than a short row gains, but
// costs little on AMD's processors.
static inline long stencil_worth_streaming(long points_, long bytes_, long row_) {
  long least_ = 2048;
#ifdef __x86_64__
  if (__builtin_cpu_is("amd")) least_ = 96;
#endif
  return row_ >= STENCIL_AT_LEAST(least_) && !stencil_stays_cached(points_, bytes_) &&
         points_ > 2 * STENCIL_SHARED_CACHE_BYTES / bytes_;
}

// Whether a row is long enough to be taken a line of `lanes` elements at a time.
#define stencil_worth_lines(length, lanes) ((length) >= (lanes) * STENCIL_AT_LEAST(8))

// For stored IR text, which spells its lines out as loops.
#define stencil_worth_aligning stencil_worth_lines
#define stencil_shift_line(to, from, distance, is_first) __builtin_memcpy(to, from, 64)

// Stands before a loop over one line, which Clang would write out before it came to vectorise it.
#ifdef __clang__
#define STENCIL_LANES(count) \
  _Pragma(STENCILCC_TEXT(clang loop vectorize_width(count) unroll(disable)))
#else
#define STENCIL_LANES(count)
#endif

// For a loop that does little with every second or third double. Without AVX-512 it takes two
// shuffles to pick them out of a pair of vectors, which is slower than loading them one by one.
#ifdef __AVX512F__
#define STENCIL_STRIDED_LANES 8
#else
#define STENCIL_STRIDED_LANES 1
#endif

// Counts the lines that stored IR text spells out. Any int fits it.
#ifdef __clang__
typedef long stencil_line_int;
#else
typedef int stencil_line_int;
#endif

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

// Shifts. A load that lies just behind a fresh store stalls whenever two arrays start alike within
// their pages, as large ones do. So it is put together from two aligned vectors instead.

typedef int stencil_words
    __attribute__((__vector_size__(STENCIL_VECTOR_BYTES), __aligned__(4), __may_alias__));
enum { stencil_word_count_ = STENCIL_VECTOR_BYTES / 4 };

// The last `words` of one vector, and then the first of the next.
STENCIL_INLINE stencil_words stencil_join(stencil_words one_, stencil_words next_, int words_) {
#ifdef __clang__
  stencil_words joined_;
  _Pragma("unroll") for (int n_ = 0; n_ < stencil_word_count_; ++n_) joined_[n_] =
      n_ < words_ ? one_[stencil_word_count_ - words_ + n_] : next_[n_ - words_];
  return joined_;
#else
  static const int numbers_[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const stencil_words number_ = *(const stencil_words*)numbers_;
  if (STENCIL_VECTOR_BYTES != 32)
    return __builtin_shuffle(one_, next_, number_ + (stencil_word_count_ - words_));
  // Only whole halves cross the middle of such a vector quickly.
  const stencil_words middle_ = __builtin_shuffle(one_, next_, number_ + 4);
  const stencil_words within_ = (number_ & 3) + (-words_ & 3);
  const stencil_words picks_ = (number_ & 4) + (within_ & 3) + 2 * (within_ & 4);
  return words_ > 4 ? __builtin_shuffle(one_, middle_, picks_)
                    : __builtin_shuffle(middle_, next_, picks_);
#endif
}

// `buffer` has room for two lines. The first gets the `lanes` elements at `from`, which lie
// `distance` before an aligned one, and the second keeps the last aligned vector for the next call.
// Vectors of the elements' own type let the compiler share these loads with the body's.
// clang-format off
#define stencil_shift_vectors(buffer, from, distance, lanes) __extension__({ \
    typedef __typeof__(+*(buffer)) stencil_part_type_ \
        __attribute__((__vector_size__(STENCIL_VECTOR_BYTES), __aligned__(4))); \
    enum { stencil_part_width_ = sizeof(stencil_part_type_) / sizeof *(buffer), \
           stencil_kept_ = 64 / sizeof(stencil_part_type_) }; \
    stencil_part_type_* const stencil_parts_ = (stencil_part_type_*)(buffer); \
    _Pragma("GCC unroll 4") \
    for (int stencil_n_ = 0; stencil_n_ < (int)(lanes) / stencil_part_width_; ++stencil_n_) { \
      const stencil_part_type_ stencil_next_ = \
          ((const stencil_part_type_*)((from) + (distance)))[stencil_n_]; \
      stencil_parts_[stencil_n_] = (distance) >= stencil_part_width_ \
          ? ((const stencil_part_type_*)(from))[stencil_n_] \
          : (stencil_part_type_)stencil_join((stencil_words)stencil_parts_[stencil_kept_], \
                (stencil_words)stencil_next_, (distance) * sizeof *(buffer) / 4); \
      stencil_parts_[stencil_kept_] = stencil_next_; \
    } \
  })
// clang-format on

// Before a row's first shift. What lies before `from` may not exist.
STENCIL_INLINE void stencil_start_shifts(void* buffer_, const void* from_, int distance_) {
  const stencil_words first_ = *(const stencil_words*)from_;
  if (distance_ < STENCIL_VECTOR_BYTES)
    ((stencil_words*)buffer_)[64 / STENCIL_VECTOR_BYTES] =
        stencil_join(first_, first_, stencil_word_count_ - distance_ / 4);
}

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
