// Part of runtime.h: the extremes of a table of subscripts, which bound what a gather touches.
#ifndef STENCIL_INDEX_TABLES_H
#define STENCIL_INDEX_TABLES_H
#pragma GCC system_header

// Of `count` entries from `first` on, which the source reads if `when` holds.
#define stencil_least_entry(...) STENCIL_EXTREME_ENTRY_(0, __VA_ARGS__)
#define stencil_greatest_entry(...) STENCIL_EXTREME_ENTRY_(-1, __VA_ARGS__)
#define STENCIL_EXTREME_ENTRY_(flip, first, count, when)             \
  (entry.ready_ && (when) && (count) > 0                             \
       ? stencil_extreme_entry(flip, &(first), sizeof(first), count) \
       : 0)

// A macro of the user's would be expanded in the reductions.
#pragma push_macro("min")
#undef min

// The greatest is the least of the entries with their bits flipped.
// clang-format off
#define STENCIL_LEAST_OF_(type) \
  { \
    typedef type __attribute__((__may_alias__)) entry_; \
    const entry_* const entries_ = (const entry_*)table_; \
    type least_ = (type)(entries_[first_] ^ flip_); \
    _Pragma("omp simd reduction(min : least_)") \
    for (long n_ = first_; n_ < end_; ++n_) { \
      const type value_ = (type)(entries_[n_] ^ flip_); \
      least_ = value_ < least_ ? value_ : least_; \
    } \
    return least_; \
  }
// clang-format on

static inline long stencil_least_between(int flip_, const void* table_, unsigned long size_,
                                         long first_, long end_) {
  if (size_ == sizeof(int)) STENCIL_LEAST_OF_(int)
  if (size_ == sizeof(long)) STENCIL_LEAST_OF_(long)
  if (size_ == sizeof(short)) STENCIL_LEAST_OF_(short)
  STENCIL_LEAST_OF_(signed char)
}

static inline long stencil_extreme_entry(int flip_, const void* table_, unsigned long size_,
                                         long count_) {
  const long part_ = STENCIL_AT_LEAST(1L << 15);
  long least_ = stencil_least_between(flip_, table_, size_, 0, count_ > 2 * part_ ? 1 : count_);
  if (count_ <= 2 * part_) return least_ ^ flip_;
#pragma omp parallel for reduction(min : least_) num_threads(stencil_threads())
  for (long first_ = 0; first_ < count_; first_ += part_) {
    const long own_ =
        stencil_least_between(flip_, table_, size_, first_, stencil_min(first_ + part_, count_));
    least_ = stencil_min(least_, own_);
  }
  return least_ ^ flip_;
}

#pragma pop_macro("min")

#endif
