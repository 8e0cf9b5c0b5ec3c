// What the output of `stencilcc --verify` needs at run time. Valid as C99 and as C++11.
//
// A trial saves all that a region may write, lets the tuned code run, sets its results aside, puts
// the saved values back, lets the original run, and compares. Like runtime.h, it includes no system
// header.
#ifndef STENCIL_VERIFY_H
#define STENCIL_VERIFY_H
#pragma GCC system_header

#include "runtime.h"

// The relative difference allowed in what comes from a regrouped sum or product.
#ifndef STENCIL_VERIFY_TOLERANCE
#define STENCIL_VERIFY_TOLERANCE 1e-8
#endif
#ifndef STENCIL_VERIFY_FLOAT_TOLERANCE
#define STENCIL_VERIFY_FLOAT_TOLERANCE 1e-3
#endif

typedef enum {
  stencil_signed,
  stencil_unsigned,
  stencil_floating,
  stencil_complex,
  stencil_handle  // A pointer or a vector that is swapped. Its bytes say which memory it names.
} stencil_value_kind;

typedef enum { stencil_exact, stencil_close, stencil_uncompared } stencil_comparison;

typedef struct {
  long first_;
  long last_;
  long stride_;
} stencil_watched_axis;

static inline stencil_watched_axis stencil_along(long first_, long last_, long stride_) {
  const stencil_watched_axis axis_ = {first_, last_, stride_};
  return axis_;
}

// A box of elements. Its axes and two packed copies follow it in the same block.
typedef struct stencil_watch {
  struct stencil_watch* next_;
  const char* name_;
  char* base_;
  unsigned long size_;  // Of one element.
  stencil_value_kind kind_;
  stencil_comparison comparison_;
  int nested_;   // The user writes a subscript for each axis.
  long length_;  // Of the whole field; negative if it is not known.
  int rank_;
  unsigned long count_;
  stencil_watched_axis* axes_;
  char* before_;
  char* tuned_;
  char** places_;  // If the elements follow no strides, the address of each.
} stencil_watch;

typedef struct {
  stencil_entry* entry_;
  stencil_watch* watches_;  // In the order in which they were added.
  int has_run_;
} stencil_trial;

// Saving and restoring

// The index along one axis of a box's element, counted in the order of the axes.
static inline long stencil_watched_index(const stencil_watch* watch_, unsigned long point_,
                                         int axis_) {
  for (int inner_ = watch_->rank_ - 1;; --inner_) {
    const stencil_watched_axis* along_ = &watch_->axes_[inner_];
    const unsigned long length_ = (unsigned long)(along_->last_ - along_->first_) + 1;
    if (inner_ == axis_) return along_->first_ + (long)(point_ % length_);
    point_ /= length_;
  }
}

static inline long stencil_watched_offset(const stencil_watch* watch_, unsigned long point_) {
  long offset_ = 0;
  for (int axis_ = 0; axis_ < watch_->rank_; ++axis_)
    offset_ += stencil_watched_index(watch_, point_, axis_) * watch_->axes_[axis_].stride_;
  return offset_;
}

static inline char* stencil_watched_element(const stencil_watch* watch_, unsigned long point_,
                                            long offset_) {
  return watch_->places_ ? watch_->places_[point_] : watch_->base_ + offset_ * (long)watch_->size_;
}

typedef int stencil_action(const stencil_watch*, char* element_, char* before_, char* tuned_);

// Stops at the first element for which the action is true. Returns its number, or else the count.
static inline unsigned long stencil_each(const stencil_watch* watch_, stencil_action* action_) {
  const stencil_watched_axis row_ =
      watch_->rank_ ? watch_->axes_[watch_->rank_ - 1] : stencil_along(0, 0, 0);
  unsigned long point_ = 0;
  while (point_ < watch_->count_) {
    long offset_ = stencil_watched_offset(watch_, point_);
    for (long index_ = row_.first_; index_ <= row_.last_;
         ++index_, ++point_, offset_ += row_.stride_) {
      // A store under a condition on data may never reach the edge of its box.
      if (watch_->length_ >= 0 && (offset_ < 0 || offset_ >= watch_->length_)) continue;
      const unsigned long packed_ = point_ * watch_->size_;
      if (action_(watch_, stencil_watched_element(watch_, point_, offset_),
                  watch_->before_ + packed_, watch_->tuned_ + packed_))
        return point_;
    }
  }
  return point_;
}

static inline int stencil_save(const stencil_watch* watch_, char* element_, char* before_,
                               char* tuned_) {
  (void)tuned_;
  __builtin_memcpy(before_, element_, watch_->size_);
  return 0;
}

static inline int stencil_keep(const stencil_watch* watch_, char* element_, char* before_,
                               char* tuned_) {
  (void)before_;
  __builtin_memcpy(tuned_, element_, watch_->size_);
  return 0;
}

// What the tuned code has not changed may be another thread's, or read-only.
static inline int stencil_restore(const stencil_watch* watch_, char* element_, char* before_,
                                  char* tuned_) {
  if (__builtin_memcmp(before_, tuned_, watch_->size_) != 0)
    __builtin_memcpy(element_, before_, watch_->size_);
  return 0;
}

// Without a base, the caller must fill in the places. Returns nothing if there is nothing to watch.
static inline stencil_watch* stencil_new_watch(stencil_trial* trial_, const char* name_,
                                               void* base_, unsigned long size_,
                                               stencil_value_kind kind_,
                                               stencil_comparison comparison_, int nested_,
                                               long length_, int rank_,
                                               const stencil_watched_axis* axes_) {
  if (!trial_->entry_->ready_) return 0;
  unsigned long bytes_ = size_;
  int fits_ = 1;
  for (int axis_ = 0; axis_ < rank_; ++axis_) {
    const stencil_watched_axis along_ = axes_[axis_];
    if (along_.last_ < along_.first_) return 0;
    fits_ &= !__builtin_mul_overflow(
        bytes_, (unsigned long)along_.last_ - (unsigned long)along_.first_ + 1, &bytes_);
  }
  const unsigned long places_ =
      sizeof(stencil_watch) + (unsigned long)rank_ * sizeof(stencil_watched_axis);
  const unsigned long head_ = places_ + (base_ ? 0 : bytes_ / size_ * sizeof(char*));
  char* block_ =
      fits_ && bytes_ < STENCIL_MAX_INDEX ? (char*)__builtin_malloc(head_ + 2 * bytes_) : 0;
  if (!block_) {
    stencil_fail(trial_->entry_, "there is no memory for the copies of ", name_,
                 " that --verify needs");
    return 0;
  }
  stencil_watch* watch_ = (stencil_watch*)(void*)block_;
  const stencil_watch filled_ = {0,
                                 name_,
                                 base_ ? (char*)base_ : block_,
                                 size_,
                                 kind_,
                                 comparison_,
                                 nested_,
                                 length_,
                                 rank_,
                                 bytes_ / size_,
                                 (stencil_watched_axis*)(watch_ + 1),
                                 block_ + head_,
                                 block_ + head_ + bytes_,
                                 base_ ? 0 : (char**)(void*)(block_ + places_)};
  *watch_ = filled_;
  for (int axis_ = 0; axis_ < rank_; ++axis_) watch_->axes_[axis_] = axes_[axis_];
  return watch_;
}

static inline void stencil_start_watch(stencil_trial* trial_, stencil_watch* watch_) {
  if (!watch_) return;
  stencil_each(watch_, stencil_save);
  stencil_watch** end_ = &trial_->watches_;
  while (*end_) end_ = &(*end_)->next_;
  *end_ = watch_;
}

static inline void stencil_add_watch(stencil_trial* trial_, const char* name_, void* base_,
                                     unsigned long size_, stencil_value_kind kind_,
                                     stencil_comparison comparison_, int nested_, long length_,
                                     int rank_, const stencil_watched_axis* axes_) {
  if (base_)
    stencil_start_watch(trial_, stencil_new_watch(trial_, name_, base_, size_, kind_, comparison_,
                                                  nested_, length_, rank_, axes_));
}

// `element` has stencil_place(axis) for its subscripts.
#define STENCIL_WATCH_PLACES(trial, name, element, kind, comparison, ...)               \
  do {                                                                                  \
    const stencil_watched_axis stencil_axes_[] = {__VA_ARGS__};                         \
    unsigned long stencil_point_ = 0;                                                   \
    stencil_watch* stencil_watch_ = 0;                                                  \
    stencil_watch_ = stencil_new_watch(                                                 \
        trial, name, 0, sizeof(element), kind, comparison, 0, STENCIL_UNKNOWN_LENGTH,   \
        (int)(sizeof stencil_axes_ / sizeof(stencil_watched_axis)), stencil_axes_);     \
    for (; stencil_watch_ && stencil_point_ < stencil_watch_->count_; ++stencil_point_) \
      stencil_watch_->places_[stencil_point_] = (char*)&(element);                      \
    stencil_start_watch(trial, stencil_watch_);                                         \
  } while (0)
#define stencil_place(axis) stencil_watched_index(stencil_watch_, stencil_point_, axis)

// The axes follow, each a stencil_along().
#define STENCIL_WATCH_BOX(trial, name, address, kind, comparison, nested, length, ...)            \
  do {                                                                                            \
    const stencil_watched_axis stencil_axes_[] = {__VA_ARGS__};                                   \
    stencil_add_watch(trial, name, (void*)(address), sizeof *(address), kind, comparison, nested, \
                      length, (int)(sizeof stencil_axes_ / sizeof(stencil_watched_axis)),         \
                      stencil_axes_);                                                             \
  } while (0)
#define STENCIL_WATCH_FLAT(trial, name, address, kind, comparison, ...) \
  STENCIL_WATCH_BOX(trial, name, address, kind, comparison, 0, __VA_ARGS__)
#define STENCIL_WATCH_NESTED(trial, name, address, kind, comparison, ...) \
  STENCIL_WATCH_BOX(trial, name, address, kind, comparison, 1, __VA_ARGS__)
#define STENCIL_UNKNOWN_LENGTH (-1L)

#define STENCIL_WATCH_SCALAR(trial, name, scalar, kind, comparison)                     \
  stencil_add_watch(trial, name, (void*)&(scalar), sizeof(scalar), kind, comparison, 0, \
                    STENCIL_UNKNOWN_LENGTH, 0, 0)
#define STENCIL_WATCH_SWAPS(trial, name, handle) \
  STENCIL_WATCH_SCALAR(trial, name, handle, stencil_handle, stencil_exact)

// Follows the tuned code. Two boxes may share memory, so all are kept before any is restored.
static inline void stencil_set_aside(stencil_trial* trial_) {
  for (const stencil_watch* watch_ = trial_->watches_; watch_; watch_ = watch_->next_)
    stencil_each(watch_, stencil_keep);
  for (const stencil_watch* watch_ = trial_->watches_; watch_; watch_ = watch_->next_)
    stencil_each(watch_, stencil_restore);
  trial_->has_run_ = 1;
}

// Comparing

static inline long double stencil_real_at(const char* bytes_, unsigned long size_) {
  union {
    float float_;
    double double_;
    long double long_;
  } value_;
  __builtin_memcpy(&value_, bytes_, stencil_min(size_, sizeof value_));
  if (size_ == sizeof(float)) return value_.float_;
  return size_ == sizeof(double) ? value_.double_ : value_.long_;
}

static inline int stencil_reals_agree(const char* tuned_, const char* original_,
                                      unsigned long size_, stencil_comparison comparison_) {
  const long double one_ = stencil_real_at(tuned_, size_);
  const long double other_ = stencil_real_at(original_, size_);
  if (__builtin_isnan(one_) || __builtin_isnan(other_))
    return __builtin_isnan(one_) && __builtin_isnan(other_);
  // Values are compared, and not bytes, since a long double has padding.
  if (comparison_ == stencil_exact || !__builtin_isfinite(one_) || !__builtin_isfinite(other_))
    return one_ == other_ && !__builtin_signbit(one_) == !__builtin_signbit(other_);
  const long double tolerance_ =
      size_ == sizeof(float) ? STENCIL_VERIFY_FLOAT_TOLERANCE : STENCIL_VERIFY_TOLERANCE;
  return __builtin_fabsl(one_ - other_) <=
         tolerance_ * stencil_max(__builtin_fabsl(one_), __builtin_fabsl(other_));
}

static inline int stencil_differs(const stencil_watch* watch_, char* element_, char* before_,
                                  char* tuned_) {
  (void)before_;
  if (__builtin_memcmp(element_, tuned_, watch_->size_) == 0) return 0;
  if (watch_->kind_ != stencil_floating && watch_->kind_ != stencil_complex) return 1;
  const unsigned long part_ = watch_->size_ / (watch_->kind_ == stencil_complex ? 2 : 1);
  for (unsigned long at_ = 0; at_ < watch_->size_; at_ += part_)
    if (!stencil_reals_agree(tuned_ + at_, element_ + at_, part_, watch_->comparison_)) return 1;
  return 0;
}

// Reporting

// A report is written in one piece, so that those of several threads or ranks do not mix.
typedef struct {
  char text_[1024];
  unsigned long used_;
} stencil_report;

#define STENCIL_APPEND(report, ...)                                              \
  do {                                                                           \
    const unsigned long stencil_room_ = sizeof(report)->text_ - (report)->used_; \
    const unsigned long stencil_added_ = (unsigned long)__builtin_snprintf(      \
        (report)->text_ + (report)->used_, stencil_room_, __VA_ARGS__);          \
    (report)->used_ += stencil_min(stencil_added_, stencil_room_ - 1);           \
  } while (0)

static inline void stencil_append_real(stencil_report* report_, const char* bytes_,
                                       unsigned long size_) {
  const long double value_ = stencil_real_at(bytes_, size_);
  if (size_ > sizeof(double))
    STENCIL_APPEND(report_, "%La (%.*Lg)", value_, __DECIMAL_DIG__, value_);
  else
    STENCIL_APPEND(report_, "%a (%.*Lg)", (double)value_, size_ == sizeof(float) ? 9 : 17, value_);
}

static inline void stencil_append_integer(stencil_report* report_, const char* bytes_,
                                          unsigned long size_, int signed_) {
  const int little_ = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
  unsigned long value_ = 0;
  STENCIL_APPEND(report_, "0x");
  for (unsigned long at_ = 0; at_ < size_; ++at_) {
    const unsigned char byte_ = (unsigned char)bytes_[little_ ? size_ - 1 - at_ : at_];
    if (at_ == 0 && signed_ && byte_ >= 128) value_ = ~0UL;
    value_ = value_ << 8 | byte_;
    STENCIL_APPEND(report_, "%02x", byte_);
  }
  if (size_ <= sizeof value_) STENCIL_APPEND(report_, signed_ ? " (%ld)" : " (%lu)", value_);
}

// The swapped name that stood for this memory on entry.
static inline const char* stencil_first_holder(const stencil_trial* trial_, const char* handle_,
                                               unsigned long size_) {
  for (const stencil_watch* watch_ = trial_->watches_; watch_; watch_ = watch_->next_)
    if (watch_->kind_ == stencil_handle && watch_->size_ == size_ &&
        __builtin_memcmp(watch_->before_, handle_, size_) == 0)
      return watch_->name_;
  return "something else";
}

// The name under which the user finds, after the region, the memory that had this name on entry.
static inline const char* stencil_last_holder(const stencil_trial* trial_, const char* name_) {
  for (const stencil_watch* watch_ = trial_->watches_; watch_; watch_ = watch_->next_)
    if (watch_->kind_ == stencil_handle &&
        __builtin_strcmp(stencil_first_holder(trial_, watch_->base_, watch_->size_), name_) == 0)
      return watch_->name_;
  return name_;
}

static inline void stencil_append_value(stencil_report* report_, const stencil_trial* trial_,
                                        const stencil_watch* watch_, const char* bytes_) {
  const unsigned long size_ = watch_->size_;
  if (watch_->kind_ == stencil_handle) {
    STENCIL_APPEND(report_, "what %s was on entry", stencil_first_holder(trial_, bytes_, size_));
  } else if (watch_->kind_ == stencil_complex) {
    stencil_append_real(report_, bytes_, size_ / 2);
    STENCIL_APPEND(report_, " + i * ");
    stencil_append_real(report_, bytes_ + size_ / 2, size_ / 2);
  } else if (watch_->kind_ == stencil_floating) {
    stencil_append_real(report_, bytes_, size_);
  } else {
    stencil_append_integer(report_, bytes_, size_, watch_->kind_ == stencil_signed);
  }
}

static inline void stencil_append_place(stencil_report* report_, const stencil_watch* watch_,
                                        unsigned long point_) {
  const int rank_ = watch_->rank_;
  if (watch_->nested_) {
    for (int axis_ = 0; axis_ < rank_; ++axis_)
      STENCIL_APPEND(report_, "[%ld]", stencil_watched_index(watch_, point_, axis_));
    return;
  }
  if (rank_ > 0 && !watch_->places_)
    STENCIL_APPEND(report_, "[%ld]", stencil_watched_offset(watch_, point_));
  for (int axis_ = 0; (rank_ > 1 || watch_->places_) && axis_ < rank_; ++axis_)
    STENCIL_APPEND(report_, "%s%ld%s", axis_ ? ", " : ", index (",
                   stencil_watched_index(watch_, point_, axis_), axis_ + 1 < rank_ ? "" : ")");
}

__attribute__((__cold__)) static inline void stencil_report_difference(const stencil_trial* trial_,
                                                                       const stencil_watch* watch_,
                                                                       unsigned long point_) {
  static stencil_kernel_set reported_;
  const char* kernel_ = trial_->entry_->kernel_;
  stencil_report report_ = {"", 0};
  STENCIL_APPEND(&report_, "stencilcc: error: %s differs from its original at %s", kernel_,
                 watch_->rank_ ? stencil_last_holder(trial_, watch_->name_) : watch_->name_);
  stencil_append_place(&report_, watch_, point_);
  STENCIL_APPEND(&report_, "\n  original: ");
  stencil_append_value(
      &report_, trial_, watch_,
      stencil_watched_element(watch_, point_, stencil_watched_offset(watch_, point_)));
  STENCIL_APPEND(&report_, "\n  tuned:    ");
  stencil_append_value(&report_, trial_, watch_, watch_->tuned_ + point_ * watch_->size_);
#ifdef STENCIL_STRICT
  stencil_dprintf(2, "%s\n", report_.text_);
  __builtin_abort();
#endif
  if (stencil_add_kernel(&reported_, kernel_)) stencil_dprintf(2, "%s\n", report_.text_);
}

static inline void stencil_report_agreement(const char* kernel_, unsigned long values_) {
  static stencil_kernel_set reported_;
  if (!stencil_add_kernel(&reported_, kernel_)) return;
  const char* wanted_ = stencil_getenv("STENCIL_VERIFY_LOG");
  if (wanted_ && *wanted_ && __builtin_strcmp(wanted_, "0") != 0)
    stencil_dprintf(2, "stencilcc: note: %s agrees with its original in %lu value%s\n", kernel_,
                    values_, values_ == 1 ? "" : "s");
}

static inline void stencil_compare(const stencil_trial* trial_) {
  const stencil_watch* first_ = 0;
  unsigned long first_point_ = 0;
  unsigned long values_ = 0;
  for (const stencil_watch* watch_ = trial_->watches_; watch_; watch_ = watch_->next_) {
    // The boxes of one field are neighbours in the list, but in no order.
    if (first_ && watch_->base_ != first_->base_) break;
    if (watch_->comparison_ == stencil_uncompared) continue;
    if (watch_->kind_ != stencil_handle) values_ += watch_->count_;
    const unsigned long point_ = stencil_each(watch_, stencil_differs);
    if (point_ == watch_->count_ || (first_ && stencil_watched_offset(first_, first_point_) <=
                                                   stencil_watched_offset(watch_, point_)))
      continue;
    first_ = watch_;
    first_point_ = point_;
  }
  if (first_)
    stencil_report_difference(trial_, first_, first_point_);
  else
    stencil_report_agreement(trial_->entry_->kernel_, values_);
}

static inline void stencil_end_trial(stencil_trial* trial_) {
  if (trial_->has_run_) stencil_compare(trial_);
  while (trial_->watches_) {
    stencil_watch* next_ = trial_->watches_->next_;
    __builtin_free(trial_->watches_);
    trial_->watches_ = next_;
  }
}

// The results are compared when the block is left, however the original code leaves it.
#define STENCIL_TRIAL(name, entry) \
  stencil_trial name __attribute__((__cleanup__(stencil_end_trial), __unused__)) = {entry, 0, 0}

#endif
