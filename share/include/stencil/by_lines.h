// Part of runtime.h: a vector loop that takes its row a cache line at a time.
//
//   STENCIL_BY_LINES(long, i, 1, ni - 1, 8, (stencil_prefetch(a[j + 1][i])), {
//     b[j][i] = a[j - 1][i] + a[j + 1][i];
//   });
//
// This computes what `for (long i = 1; i < ni - 1; ++i)` does under `omp simd`. A line has 8
// iterations here. The *clauses* in the parentheses say what is done once for each line, and in
// them `i` is the line's start. What the whole lines leave of the row, or all of a short row, goes
// through a plain vector loop.
//
// STENCIL_BY_VECTORS takes the same arguments, for a body that may run twice at a point and moves
// no whole lines. It goes by aligned vectors, with one more at each end that overlaps them.
#ifndef STENCIL_BY_LINES_H
#define STENCIL_BY_LINES_H
#pragma GCC system_header

// Clauses

// They are expanded at four points, and each acts at its own. The loop hides the constants
// below, which serve where there is no line.
#define STENCIL_BEFORE_ROW_ 0
#define STENCIL_BEFORE_LINES_ 1
#define STENCIL_BEFORE_LINE_ 2
#define STENCIL_AFTER_LINE_ 3
enum { stencil_point_ = STENCIL_BEFORE_LINE_ };
enum { stencil_in_line_ = 0, stencil_lane_ = 0 };
#define STENCIL_AT_(point, ...) (stencil_point_ == (point) ? (void)(__VA_ARGS__) : (void)0)

// There are lines only if this holds. It comes first.
#define stencil_lines_if(condition) \
  STENCIL_AT_(STENCIL_BEFORE_ROW_, stencil_has_lines_ = (condition) && stencil_has_lines_)

// The lines start where those of this element do in memory.
#define stencil_align_to(element)                           \
  STENCIL_AT_(STENCIL_BEFORE_ROW_, stencil_is_aligned_ = 1, \
              stencil_head_ = stencil_has_lines_ ? stencil_to_line(element) : 0)

// The row's ends are whole lines too, so that some iterations run twice.
#define stencil_overlap_ends() STENCIL_AT_(STENCIL_BEFORE_ROW_, stencil_overlaps_ = 1)

// Into the second level: the first has too few misses under way to hide the memory's latency.
#define STENCIL_FETCH_(element, bytes) \
  STENCIL_AT_(STENCIL_BEFORE_LINE_,    \
              __builtin_prefetch((const void*)((unsigned long)&(element) + (bytes)), 0, 2))
#define stencil_prefetch(...) \
  (STENCILCC_EACH(STENCIL_FETCH_AHEAD_, (STENCIL_PREFETCH_BYTES), __VA_ARGS__)(void) 0)
#define STENCIL_FETCH_AHEAD_(element, bytes) ((bytes) ? STENCIL_FETCH_(element, bytes) : (void)0),

// The same for a field that is only stored. It gains on processors with AVX-512, and loses on
// Zen 3.
#ifdef __AVX512F__
#define stencil_prefetch_result(element) stencil_prefetch(element)
#else
#define stencil_prefetch_result(element) ((void)0)
#endif

// The same place two levels on, in a column whose levels are `stride` elements apart.
#define stencil_prefetch_level(element, stride) \
  STENCIL_FETCH_(element, 2 * sizeof(element) * (stride))
#define stencil_prefetch_levels(stride, ...) \
  (STENCILCC_EACH(STENCIL_FETCH_LEVEL_, ((stride)), __VA_ARGS__)(void) 0)
#define STENCIL_FETCH_LEVEL_(element, stride) stencil_prefetch_level(element, stride),

// That many elements on, as to the next plane where a tile takes only a part of each.
#define stencil_prefetch_next(element, stride) STENCIL_FETCH_(element, sizeof(element) * (stride))
#define stencil_prefetch_ahead(stride, ...) \
  (STENCILCC_EACH(STENCIL_FETCH_NEXT_, ((stride)), __VA_ARGS__)(void) 0)
#define STENCIL_FETCH_NEXT_(element, stride) stencil_prefetch_next(element, stride),

// The element lies `distance` before an aligned one, and its line is shifted into `buffer`, which
// has room for two. The body reads it as stencil_shifted(buffer, element).
#define stencil_shift_in(buffer, element, distance)                                     \
  (STENCIL_AT_(STENCIL_BEFORE_LINES_,                                                   \
               stencil_start_shifts(buffer, &(element), (distance) * sizeof(element))), \
   STENCIL_AT_(STENCIL_BEFORE_LINE_,                                                    \
               stencil_shift_vectors(buffer, &(element), distance, stencil_lanes_)))
#define stencil_shifted(buffer, element) (stencil_in_line_ ? (buffer)[stencil_lane_] : (element))

// The body stores to stencil_streamed(buffer, element), and each line is copied out from there. It
// passes by the caches if it `streams`, and stencil_finish_lines() must then follow.
#define stencil_stream_out(buffer, element, streams) \
  STENCIL_AT_(STENCIL_AFTER_LINE_, stencil_store_line(&(element), buffer, streams))
#define stencil_streamed(buffer, element) \
  (*(stencil_in_line_ ? &(buffer)[stencil_lane_] : &(element)))

// The loop

#define STENCIL_BY_LINES(type, i, first, bound, lanes, clauses, ...) \
  STENCIL_WHOLE_LINES(type, i, first, bound, lanes, clauses)         \
  __VA_ARGS__ STENCIL_ROW_ENDS(type, i, lanes, clauses)              \
  __VA_ARGS__ STENCIL_ROW_REST(type, i)                              \
  __VA_ARGS__ STENCIL_ROW_DONE()

// A body with directives cannot be a macro's argument, and is written between these four instead.
// Which ends a row has is known to the compiler, so it keeps only the loops that can run.
// clang-format off
#define STENCIL_WHOLE_LINES(type, i, first, bound, lanes, clauses) \
  do { \
    enum { stencil_lanes_ = lanes }; \
    const long stencil_first_ = (first), stencil_bound_ = (bound); \
    int stencil_has_lines_ = stencil_worth_lines(stencil_bound_ - stencil_first_, lanes); \
    int stencil_head_ = 0, stencil_is_aligned_ = 0, stencil_overlaps_ = 0; \
    STENCIL_CLAUSES_(STENCIL_BEFORE_ROW_, type, i, stencil_first_, clauses) \
    const long stencil_start_ = stencil_first_ + stencil_head_; \
    const long stencil_lines_ = stencil_has_lines_ ? (stencil_bound_ - stencil_start_) / (lanes) : 0; \
    const long stencil_rest_ = stencil_start_ + stencil_lines_ * (lanes); \
    if (stencil_lines_ > 0) STENCIL_CLAUSES_(STENCIL_BEFORE_LINES_, type, i, stencil_start_, clauses) \
    for (long stencil_line_ = stencil_start_, stencil_done_ = 0; STENCIL_HAS_LINE_; \
         stencil_line_ += (lanes), ++stencil_done_) { \
      STENCIL_CLAUSES_(STENCIL_BEFORE_LINE_, type, i, stencil_line_, clauses) \
      STENCIL_OPEN_LINE_(type, i, stencil_line_, lanes) \
        enum { stencil_in_line_ = 1 };

#define STENCIL_ROW_ENDS(type, i, lanes, clauses) \
      } \
      STENCIL_CLAUSES_(STENCIL_AFTER_LINE_, type, i, stencil_line_, clauses) \
    } \
    if (stencil_has_lines_ && stencil_overlaps_) { \
      for (int stencil_side_ = stencil_head_ > 0 ? 0 : 1; \
           stencil_side_ < (stencil_rest_ < stencil_bound_ ? 2 : 1); ++stencil_side_) { \
        const long stencil_edge_ = stencil_side_ ? stencil_bound_ - (lanes) : stencil_first_; \
        STENCIL_OPEN_LINE_(type, i, stencil_edge_, lanes)

#define STENCIL_ROW_REST(type, i) \
        } \
      } \
    } else { \
      for (int stencil_side_ = stencil_is_aligned_ && !stencil_overlaps_ ? 0 : 1; \
           stencil_side_ < 2; ++stencil_side_) { \
        const type stencil_from_ = stencil_side_ && !stencil_overlaps_ ? stencil_rest_ : stencil_first_; \
        const long stencil_to_ = stencil_side_ ? stencil_bound_ : stencil_start_; \
        _Pragma("omp simd") \
        for (type i = stencil_from_; i < stencil_to_; ++i)

#define STENCIL_ROW_DONE() \
      } \
    } \
  } while (0)

#define STENCIL_BY_VECTORS(type, i, first, bound, line_lanes, clauses, ...) \
  do { \
    enum { stencil_lanes_ = (line_lanes) * STENCIL_VECTOR_BYTES / 64 }; \
    const long stencil_first_ = (first), stencil_last_ = (long)(bound) - stencil_lanes_; \
    int stencil_has_lines_ = stencil_first_ <= stencil_last_, stencil_head_ = 0; \
    int stencil_is_aligned_ __attribute__((__unused__)), stencil_overlaps_ __attribute__((__unused__)); \
    if (!stencil_has_lines_) { \
      _Pragma("GCC unroll 1") \
      for (type i = stencil_first_; i < stencil_last_ + stencil_lanes_; ++i) __VA_ARGS__ \
      break; \
    } \
    STENCIL_CLAUSES_(STENCIL_BEFORE_ROW_, type, i, stencil_first_, clauses) \
    const long stencil_start_ = stencil_first_ + (stencil_head_ & (stencil_lanes_ - 1)); \
    if (stencil_start_ > stencil_first_) \
      { STENCIL_OPEN_LINE_(type, i, stencil_first_, stencil_lanes_) __VA_ARGS__ } } \
    long stencil_line_ = stencil_start_; \
    if (stencil_line_ <= stencil_last_) STENCIL_CLAUSES_(STENCIL_BEFORE_LINES_, type, i, stencil_start_, clauses) \
    for (; stencil_line_ <= stencil_last_; stencil_line_ += stencil_lanes_) { \
      STENCIL_CLAUSES_(STENCIL_BEFORE_LINE_, type, i, stencil_line_, clauses) \
      STENCIL_OPEN_LINE_(type, i, stencil_line_, stencil_lanes_) \
        enum { stencil_in_line_ = 1 }; \
        __VA_ARGS__ \
      } \
    } \
    if (stencil_line_ < stencil_last_ + stencil_lanes_) \
      { STENCIL_OPEN_LINE_(type, i, stencil_last_, stencil_lanes_) __VA_ARGS__ } } \
  } while (0)

#define STENCIL_CLAUSES_(point, type, i, start, clauses) \
  { \
    enum { stencil_point_ = point }; \
    const type i __attribute__((__unused__)) = start; \
    clauses; \
  }

// Counting from 0 shows g++ how many iterations there are, which a range from `start` may not.
#define STENCIL_OPEN_LINE_(type, i, start, lanes) \
  _Pragma("omp simd") STENCIL_LANES(lanes) \
  for (type stencil_lane_ = 0; stencil_lane_ < (lanes); ++stencil_lane_) { \
    const type i = (type)start + stencil_lane_;
// clang-format on

// Each compiler steps the addresses best with one of the two counters.
#ifdef __clang__
#define STENCIL_HAS_LINE_ (stencil_line_ < stencil_rest_)
#else
#define STENCIL_HAS_LINE_ (stencil_done_ < stencil_lines_)
#endif

#endif
