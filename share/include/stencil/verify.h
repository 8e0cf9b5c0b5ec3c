// What the output of `stencilcc --verify` needs at run time. Valid as C99 and as C++11.
//
// A trial first runs the source's loops, and notes each element before its first store. It undoes
// them, lets the tuned code run, sets its results aside, undoes that too, lets the original run,
// and compares. So it touches only what the source stores to.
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

// An array or a scalar that is stored to.
typedef struct stencil_subject {
  const char* name_;
  const char* base_;    // Set for a flat array.
  unsigned long size_;  // Of one element.
  stencil_value_kind kind_;
  stencil_comparison comparison_;
  int rank_;  // How many subscripts each note has.
  // The axes that were found in a flat array, each with its first index.
  int axes_;
  long strides_[STENCIL_MOST_AXES], origin_[STENCIL_MOST_AXES];
  struct stencil_subject* next_;
} stencil_subject;

// One element. Its subscripts follow, then its old value, and then the tuned code's.
typedef struct {
  const stencil_subject* subject_;
  char* element_;
} stencil_note;

// Which bytes of 512 begin an element that has a note.
typedef struct {
  unsigned long page_;
  unsigned long marks_[8];
} stencil_marks;

typedef struct {
  const char* kernel_;
  stencil_subject* subjects_;
  char* notes_;  // Each is followed by its length, so that they can be gone through backwards.
  unsigned long used_, room_;
  stencil_marks* marks_;  // A hash table.
  unsigned long marked_, slots_;
  int has_run_;
} stencil_trial;

// Noting and undoing

static inline stencil_marks* stencil_slot_of(stencil_marks* table_, unsigned long slots_,
                                             unsigned long page_) {
  unsigned long slot_ = (page_ * 0x9e3779b97f4a7c15UL >> 24) & (slots_ - 1);
  while (table_[slot_].page_ && table_[slot_].page_ != page_) slot_ = (slot_ + 1) & (slots_ - 1);
  return &table_[slot_];
}

// Returns whether it is new, or -1 if there is no memory. Elements of different sizes at one
// address each get a mark.
static inline int stencil_mark(stencil_trial* trial_, const void* element_, unsigned long size_) {
  const unsigned long page_ = (unsigned long)element_ / 512 * 256 + size_ % 256,
                      at_ = (unsigned long)element_ % 512;
  if (2 * trial_->marked_ >= trial_->slots_) {
    const unsigned long slots_ = stencil_max(2 * trial_->slots_, 64);
    stencil_marks* table_ = (stencil_marks*)__builtin_calloc(slots_, sizeof *table_);
    if (!table_) return -1;
    for (unsigned long old_ = 0; old_ < trial_->slots_; ++old_)
      if (trial_->marks_[old_].page_)
        *stencil_slot_of(table_, slots_, trial_->marks_[old_].page_) = trial_->marks_[old_];
    __builtin_free(trial_->marks_);
    trial_->marks_ = table_;
    trial_->slots_ = slots_;
  }
  stencil_marks* slot_ = stencil_slot_of(trial_->marks_, trial_->slots_, page_);
  trial_->marked_ += !slot_->page_;
  slot_->page_ = page_;
  if (slot_->marks_[at_ / 64] >> at_ % 64 & 1) return 0;
  slot_->marks_[at_ / 64] |= 1UL << at_ % 64;
  return 1;
}

static inline long* stencil_subscripts(const stencil_note* note_) { return (long*)(note_ + 1); }
static inline char* stencil_old_value(const stencil_note* note_) {
  return (char*)(stencil_subscripts(note_) + note_->subject_->rank_);
}
static inline char* stencil_tuned_value(const stencil_note* note_) {
  return stencil_old_value(note_) + note_->subject_->size_;
}
static inline unsigned long stencil_note_bytes(const stencil_subject* subject_) {
  return sizeof(stencil_note) + sizeof(long) * (unsigned long)(subject_->rank_ + 1) +
         (2 * subject_->size_ + 7) / 8 * 8;
}
#define STENCIL_EACH_NOTE_(note, trial)                                 \
  for (const stencil_note* note = (const stencil_note*)(trial)->notes_; \
       note && (const char*)note < (trial)->notes_ + (trial)->used_;    \
       note = (const stencil_note*)((const char*)note + stencil_note_bytes(note->subject_)))

// Returns whether there was memory for it.
__attribute__((__noinline__, __unused__)) static int stencil_add_note(
    stencil_trial* trial_, const char* name_, const void* base_, void* element_,
    unsigned long size_, stencil_value_kind kind_, stencil_comparison comparison_, int rank_,
    const long* subscripts_) {
  const int is_new_ = element_ ? stencil_mark(trial_, element_, size_) : 0;
  if (is_new_ <= 0) return is_new_ == 0;
  stencil_subject* subject_ = trial_->subjects_;
  while (subject_ &&
         (subject_->name_ != name_ || subject_->base_ != base_ || subject_->kind_ != kind_))
    subject_ = subject_->next_;
  if (!subject_) {
    const stencil_subject new_ = {
        name_, (const char*)base_, size_, kind_, comparison_, rank_, 0, {0},
        {0},   trial_->subjects_};
    subject_ = (stencil_subject*)__builtin_malloc(sizeof new_);
    if (!subject_) return 0;
    *(trial_->subjects_ = subject_) = new_;
  }
  const unsigned long bytes_ = stencil_note_bytes(subject_);
  if (trial_->used_ + bytes_ > trial_->room_) {
    trial_->room_ = trial_->room_ + trial_->room_ / 2 + bytes_ + 4096;
    char* more_ = (char*)__builtin_realloc(trial_->notes_, trial_->room_);
    if (!more_) return 0;
    trial_->notes_ = more_;
  }
  stencil_note* note_ = (stencil_note*)(trial_->notes_ + trial_->used_);
  note_->subject_ = subject_;
  note_->element_ = (char*)element_;
  for (int axis_ = 0; axis_ < rank_; ++axis_) stencil_subscripts(note_)[axis_] = subscripts_[axis_];
  __builtin_memcpy(stencil_old_value(note_), element_, size_);
  trial_->used_ += bytes_;
  ((unsigned long*)(trial_->notes_ + trial_->used_))[-1] = bytes_;
  return 1;
}

// Before a store. `base` is that of a flat array, or null; the subscripts of any other follow a 0.
#define STENCIL_NOTE(name, base, element, kind, comparison, ...)                                \
  do {                                                                                          \
    const long stencil_index_[] = {__VA_ARGS__};                                                \
    if (!stencil_add_note(stencil_trial_, name, base, (void*)&(element), sizeof(element), kind, \
                          comparison, (int)STENCIL_COUNT_(stencil_index_) - 1,                  \
                          stencil_index_ + 1))                                                  \
      return stencil_give_up(stencil_trial_, &entry);                                           \
  } while (0)
#define STENCIL_NOTE_HOLDER(name, holder)                                           \
  if (!stencil_add_note(stencil_trial_, name, (holder).elements_, (holder).object_, \
                        (holder).bytes_, stencil_handle, stencil_exact, 0, 0))      \
  return stencil_give_up(stencil_trial_, &entry)

// The last note first, as two may share bytes.
static inline void stencil_undo(const stencil_trial* trial_) {
  for (unsigned long end_ = trial_->used_; end_ > 0;) {
    end_ -= ((const unsigned long*)(trial_->notes_ + end_))[-1];
    const stencil_note* note_ = (const stencil_note*)(trial_->notes_ + end_);
    if (__builtin_memcmp(note_->element_, stencil_old_value(note_), note_->subject_->size_) != 0)
      __builtin_memcpy(note_->element_, stencil_old_value(note_), note_->subject_->size_);
  }
}

static inline int stencil_give_up(const stencil_trial* trial_, stencil_entry* entry_) {
  if (trial_) stencil_undo(trial_);
  stencil_fail(entry_, "there is no memory for the copies that --verify needs", "", "");
  return stencil_ready(entry_);
}

// Follows the tuned code.
static inline void stencil_set_aside(stencilcc_watch* watch_, const stencil_entry* entry_) {
  stencil_trial* trial_ = (stencil_trial*)watch_->state_[0];
  STENCIL_EACH_NOTE_(note_, trial_)
  __builtin_memcpy(stencil_tuned_value(note_), note_->element_, note_->subject_->size_);
  stencil_undo(trial_);
  trial_->has_run_ = 1;
  for (stencil_subject* subject_ = trial_->subjects_; subject_; subject_ = subject_->next_) {
    for (const stencil_view* view_ = entry_->views_; view_; view_ = view_->earlier_) {
      if (view_->base_ != (unsigned long)subject_->base_ || view_->rank_ > STENCIL_MOST_AXES)
        continue;
      for (int number_ = 0; number_ < view_->box_count_ && view_->rank_ > subject_->axes_;
           ++number_) {
        const long* box_ = stencil_box_of(view_, number_);
        for (int axis_ = 0; box_ && axis_ < view_->rank_; ++axis_) {
          subject_->strides_[axis_] = view_->strides_[axis_];
          subject_->origin_[axis_] = box_[2 * axis_];
          subject_->axes_ = view_->rank_;
        }
      }
    }
  }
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

static inline int stencil_differs(const stencil_note* note_) {
  const stencil_subject* subject_ = note_->subject_;
  const char* tuned_ = stencil_tuned_value(note_);
  if (__builtin_memcmp(note_->element_, tuned_, subject_->size_) == 0) return 0;
  if (subject_->kind_ != stencil_floating && subject_->kind_ != stencil_complex) return 1;
  const unsigned long part_ = subject_->size_ / (subject_->kind_ == stencil_complex ? 2 : 1);
  for (unsigned long at_ = 0; at_ < subject_->size_; at_ += part_)
    if (!stencil_reals_agree(tuned_ + at_, note_->element_ + at_, part_, subject_->comparison_))
      return 1;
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

// The swapped pointer or vector that had these bytes on entry.
static inline const stencil_subject* stencil_first_holder(const stencil_trial* trial_,
                                                          const char* handle_,
                                                          unsigned long size_) {
  STENCIL_EACH_NOTE_(note_, trial_) {
    if (note_->subject_->kind_ != stencil_handle) break;
    if (note_->subject_->size_ == size_ &&
        __builtin_memcmp(stencil_old_value(note_), handle_, size_) == 0)
      return note_->subject_;
  }
  return 0;
}

// The name under which the user finds an array's memory after the region.
static inline const char* stencil_last_name(const stencil_trial* trial_,
                                            const stencil_subject* array_) {
  STENCIL_EACH_NOTE_(note_, trial_) {
    if (note_->subject_->kind_ != stencil_handle || array_->kind_ == stencil_handle) break;
    const stencil_subject* first_ =
        stencil_first_holder(trial_, note_->element_, note_->subject_->size_);
    if (first_ && array_->base_ && first_->base_ == array_->base_) return note_->subject_->name_;
  }
  return array_->name_;
}

static inline void stencil_append_value(stencil_report* report_, const stencil_trial* trial_,
                                        const stencil_subject* subject_, const char* bytes_) {
  const unsigned long size_ = subject_->size_;
  if (subject_->kind_ == stencil_handle) {
    const stencil_subject* first_ = stencil_first_holder(trial_, bytes_, size_);
    STENCIL_APPEND(report_, "what %s was on entry", first_ ? first_->name_ : "something else");
  } else if (subject_->kind_ == stencil_complex) {
    stencil_append_real(report_, bytes_, size_ / 2);
    STENCIL_APPEND(report_, " + i * ");
    stencil_append_real(report_, bytes_ + size_ / 2, size_ / 2);
  } else if (subject_->kind_ == stencil_floating) {
    stencil_append_real(report_, bytes_, size_);
  } else {
    stencil_append_integer(report_, bytes_, size_, subject_->kind_ == stencil_signed);
  }
}

// A flat array's subscript, and its index along each of the axes that were found in it.
static inline void stencil_append_offset(stencil_report* report_, const stencil_subject* array_,
                                         long offset_) {
  long index_[STENCIL_MOST_AXES], above_ = __LONG_MAX__;
  STENCIL_APPEND(report_, "[%ld]", offset_);
  for (int axis_ = 0; axis_ < array_->axes_; ++axis_) {
    index_[axis_] = array_->origin_[axis_];
    offset_ -= index_[axis_] * array_->strides_[axis_];
  }
  for (int round_ = 0; round_ < array_->axes_; ++round_) {
    int next_ = -1;
    for (int axis_ = 0; axis_ < array_->axes_; ++axis_)
      if (array_->strides_[axis_] > 0 && array_->strides_[axis_] < above_ &&
          (next_ < 0 || array_->strides_[axis_] > array_->strides_[next_]))
        next_ = axis_;
    if (next_ < 0) break;
    above_ = array_->strides_[next_];
    index_[next_] += stencil_floor_div(offset_, above_);
    offset_ -= stencil_floor_div(offset_, above_) * above_;
  }
  for (int axis_ = 0; array_->axes_ > 1 && axis_ < array_->axes_; ++axis_)
    STENCIL_APPEND(report_, "%s%ld%s", axis_ ? ", " : ", index (", index_[axis_],
                   axis_ + 1 < array_->axes_ ? "" : ")");
}

// Each `[]` in the name takes a subscript.
static inline void stencil_append_place(stencil_report* report_, const stencil_trial* trial_,
                                        const stencil_note* note_) {
  const stencil_subject* subject_ = note_->subject_;
  const long* subscript_ = stencil_subscripts(note_);
  for (const char* letter_ = subject_->rank_ ? subject_->name_
                                             : stencil_last_name(trial_, subject_);
       *letter_; ++letter_) {
    STENCIL_APPEND(report_, "%c", *letter_);
    if (subject_->rank_ && letter_[0] == '[' && letter_[1] == ']')
      STENCIL_APPEND(report_, "%ld", *subscript_++);
  }
  if (subject_->base_ && subject_->kind_ != stencil_handle)
    stencil_append_offset(report_, subject_,
                          (note_->element_ - subject_->base_) / (long)subject_->size_);
}

__attribute__((__cold__)) static inline void stencil_report_difference(const stencil_trial* trial_,
                                                                       const stencil_note* note_) {
  static stencilcc_kernel_set reported_;
  stencil_report report_ = {"", 0};
  STENCIL_APPEND(&report_, "stencilcc: error: %s differs from its original at ", trial_->kernel_);
  stencil_append_place(&report_, trial_, note_);
  STENCIL_APPEND(&report_, "\n  original: ");
  stencil_append_value(&report_, trial_, note_->subject_, note_->element_);
  STENCIL_APPEND(&report_, "\n  tuned:    ");
  stencil_append_value(&report_, trial_, note_->subject_, stencil_tuned_value(note_));
#ifdef STENCIL_STRICT
  stencilcc_dprintf(2, "%s\n", report_.text_);
  __builtin_abort();
#endif
  if (stencilcc_add_kernel(&reported_, trial_->kernel_))
    stencilcc_dprintf(2, "%s\n", report_.text_);
}

static inline void stencil_report_agreement(const char* kernel_, unsigned long values_) {
  static stencilcc_kernel_set reported_;
  if (!stencilcc_add_kernel(&reported_, kernel_)) return;
  const char* wanted_ = stencilcc_getenv("STENCIL_VERIFY_LOG");
  if (wanted_ && *wanted_ && __builtin_strcmp(wanted_, "0") != 0)
    stencilcc_dprintf(2, "stencilcc: note: %s agrees with its original in %lu value%s\n", kernel_,
                      values_, values_ == 1 ? "" : "s");
}

static inline void stencil_compare(const stencil_trial* trial_) {
  unsigned long values_ = 0;
  STENCIL_EACH_NOTE_(note_, trial_) {
    if (note_->subject_->comparison_ == stencil_uncompared) continue;
    values_ += note_->subject_->kind_ != stencil_handle;
    if (!stencil_differs(note_)) continue;
    stencil_report_difference(trial_, note_);
    return;
  }
  stencil_report_agreement(trial_->kernel_, values_);
}

static inline void stencil_end_trial(stencilcc_watch* watch_) {
  stencil_trial* trial_ = (stencil_trial*)watch_->state_[0];
  if (trial_->has_run_) stencil_compare(trial_);
  while (trial_->subjects_) {
    stencil_subject* next_ = trial_->subjects_->next_;
    __builtin_free(trial_->subjects_);
    trial_->subjects_ = next_;
  }
  __builtin_free(trial_->notes_);
  __builtin_free(trial_->marks_);
  __builtin_free(trial_);
}

// Declares the trial, in a function that notes the stores.
#define STENCIL_TRIAL(watch)                                                \
  stencil_trial* const stencil_trial_ = stencil_start_trial(watch, &entry); \
  if (!stencil_trial_) return stencil_give_up(0, &entry)

static inline stencil_trial* stencil_start_trial(stencilcc_watch* watch_, stencil_entry* entry_) {
  const stencil_trial empty_ = {entry_->kernel_, 0, 0, 0, 0, 0, 0, 0, 0};
  if (stencilcc_is_switched_off(entry_->kernel_)) entry_->ready_ = 0;
  if (!watch_->end_ && (watch_->state_[0] = __builtin_malloc(sizeof empty_))) {
    *(stencil_trial*)watch_->state_[0] = empty_;
    watch_->end_ = stencil_end_trial;
  }
  return (stencil_trial*)watch_->state_[0];
}

#endif
