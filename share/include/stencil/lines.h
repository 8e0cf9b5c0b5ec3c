// Part of runtime.h: moving cache lines. None of this changes a result.
#ifndef STENCIL_LINES_H
#define STENCIL_LINES_H
#pragma GCC system_header

#ifndef STENCIL_PREFETCH_BYTES
#define STENCIL_PREFETCH_BYTES 4096
#endif

static inline long stencil_worth_prefetching(long points_, long bytes_) {
  return !stencil_stays_cached(points_, bytes_);
}

// The ends of a row are stored in the usual way, which costs more than a short row gains.
static inline long stencil_worth_streaming(long points_, long bytes_, long row_) {
  return points_ > 2 * STENCIL_SHARED_CACHE_BYTES / bytes_ && row_ >= STENCIL_AT_LEAST(2048);
}

// Whether a row is long enough to be taken a line of `lanes` elements at a time.
#define stencil_worth_lines(length, lanes) ((length) >= (lanes) * STENCIL_AT_LEAST(8))

// Whether it pays to do that for alignment alone, as when each unaligned vector spans two lines.
#if defined(__AVX512F__) || defined(STENCIL_MIN_TILE)
#define stencil_aligning_pays() 1
#else
#define stencil_aligning_pays() 0
#endif
#define stencil_worth_aligning(length, lanes) \
  (stencil_aligning_pays() && stencil_worth_lines(length, lanes))

// Stands before a loop over one line, which Clang would write out before it came to vectorise it.
#ifdef __clang__
#define STENCIL_LANES(count) \
  _Pragma(STENCILCC_TEXT(clang loop vectorize_width(count) unroll(disable)))
#else
#define STENCIL_LANES(count)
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

// Fills the first half of `to` with the line at `from`, which starts `distance` elements before an
// aligned one. The second half keeps that aligned line, so that the next call can shift it in a
// register. Loading behind a fresh store stalls whenever two arrays start alike within their pages.
// Clang carries such values by itself.
#ifdef __clang__
#define stencil_shift_line(to, from, distance, is_first) __builtin_memcpy(to, from, 64)
#else
#define stencil_shift_line(to, from, distance, is_first) \
  (sizeof *(to) == 8 ? stencil_shift_wide : stencil_shift_narrow)(to, from, distance, is_first)
#define STENCIL_DEFINE_SHIFT(name, Real, Lane)                                                  \
  __attribute__((__always_inline__)) static inline void name(void* to_, const void* from_,      \
                                                             int distance_, int is_first_) {    \
    typedef Real Vector_                                                                        \
        __attribute__((__vector_size__(STENCIL_VECTOR_BYTES), __aligned__(4), __may_alias__));  \
    typedef Lane Lanes_                                                                         \
        __attribute__((__vector_size__(STENCIL_VECTOR_BYTES), __aligned__(4), __may_alias__));  \
    enum { width_ = sizeof(Vector_) / sizeof(Real), count_ = 64 / sizeof(Vector_) };            \
    static const Lane numbers_[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};      \
    const int start_ = width_ * count_ - distance_;                                             \
    const Lanes_ lanes_ = *(const Lanes_*)numbers_ + start_ % width_;                           \
    Vector_* const own_ = (Vector_*)to_;                                                        \
    Vector_ both_[2 * count_];                                                                  \
    _Pragma("GCC unroll 4") for (int n_ = 0; n_ < count_; ++n_) {                               \
      both_[n_] = is_first_ ? *(const Vector_*)from_ : own_[count_ + n_];                       \
      both_[count_ + n_] = ((const Vector_*)((const Real*)from_ + distance_))[n_];              \
    }                                                                                           \
    _Pragma("GCC unroll 4") for (int n_ = 0; n_ < count_; ++n_) {                               \
      const int part_ = start_ / width_ + n_;                                                   \
      const Vector_ shifted_ = __builtin_expect(is_first_, 0)                                   \
                                   ? ((const Vector_*)from_)[n_]                                \
                                   : __builtin_shuffle(both_[part_], both_[part_ + 1], lanes_); \
      own_[n_] = shifted_;                                                                      \
      own_[count_ + n_] = both_[count_ + n_];                                                   \
    }                                                                                           \
  }
STENCIL_DEFINE_SHIFT(stencil_shift_wide, double, long)
STENCIL_DEFINE_SHIFT(stencil_shift_narrow, float, int)
#endif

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
