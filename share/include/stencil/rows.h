// The rows of a table such as `double**`. Part of guard.h.
//
// Rows that were allocated one by one may lie between those of another table, so each is noted on
// its own. They are sorted only if they are out of order and the tables' hulls do not settle it.
#ifndef STENCIL_ROWS_H
#define STENCIL_ROWS_H
#pragma GCC system_header

#include "views.h"

extern void stencil_sort(void*, unsigned long, unsigned long, int (*)(const void*, const void*))
    STENCILCC_SYMBOL("qsort");

// What an item of a table holds, at its offset: the next items themselves, or the way to them.
enum { stencil_in_place, stencil_by_pointer, stencil_by_vector };

typedef struct {
  unsigned long base_, begin_, end_;
  unsigned long index_;  // Its subscripts, as one number.
} stencil_row;

typedef struct stencil_table {
  long length_;  // Of its first axis, or -1 if that is not known.
  int depth_;
  const long* levels_;  // For each of its axes: the size of an item, the offset, and what is there.
  stencil_row* rows_;
  unsigned long count_;
  int is_sorted_;
  unsigned long last_begin_;
} stencil_table;

// The box with that number, if it holds the subscripts before `axis`.
static inline const long* stencil_box_at(const stencil_view* view_, int number_, const long* at_,
                                         int axis_) {
  const long* box_ = stencil_box_of(view_, number_);
  for (int outer_ = 0; box_ && at_ && outer_ < axis_; ++outer_)
    if (at_[outer_] < box_[2 * outer_] || at_[outer_] > box_[2 * outer_ + 1]) box_ = 0;
  return box_;
}

// Notes the rows from `first` to `last` on the table's last axis, which are `items`. There may be
// as many as the kernel has rows to work on, so each takes few instructions.
__attribute__((__noinline__, __unused__)) static void stencil_note_rows(stencil_view* view_,
                                                                        const long* at_,
                                                                        const char* items_,
                                                                        long first_, long last_) {
  stencil_table table_ = *view_->table_;
  const int axis_ = table_.depth_ - 1;
  const long* level_ = table_.levels_ + 3 * axis_;
  const unsigned long size_ = view_->size_;
  unsigned long index_ = 0, least_ = ~0UL, most_ = 0;
  for (int outer_ = 0; outer_ < axis_; ++outer_)
    index_ = (index_ + (unsigned long)at_[outer_]) * 0x9e3779b97f4a7c15UL;
  while (first_ <= last_) {
    // The rows up to `stop` lie in the same boxes.
    long stop_ = last_, from_ = __LONG_MAX__, to_ = -__LONG_MAX__;
    for (int number_ = 0; number_ < view_->box_count_; ++number_) {
      const long* box_ = stencil_box_at(view_, number_, at_, axis_);
      if (!box_ || box_[2 * axis_ + 1] < first_) continue;
      stop_ =
          stencil_min(stop_, box_[2 * axis_] > first_ ? box_[2 * axis_] - 1 : box_[2 * axis_ + 1]);
      if (box_[2 * axis_] > first_) continue;
      from_ = stencil_min(from_, stencil_corner(view_, box_, 0));
      to_ = stencil_max(to_, stencil_corner(view_, box_, 1));
    }
    for (; from_ <= to_ && first_ <= stop_; ++first_) {
      const char* member_ = items_ + first_ * level_[0] + level_[1];
      const char* row_ = member_;
      if (level_[2] != stencil_in_place) __builtin_memcpy(&row_, member_, sizeof row_);
      const int has_length_ = level_[2] == stencil_by_vector;
      const stencil_span span_ = stencil_make_span(
          "", (unsigned long)row_, size_, has_length_ ? stencil_max(from_, 0) : from_,
          has_length_ ? stencil_min(to_, (long)stencil_length(member_, size_) - 1) : to_);
      if (span_.begin_ == span_.end_) continue;
      const stencil_row noted_ = {span_.base_, span_.begin_, span_.end_,
                                  index_ + (unsigned long)first_};
      table_.is_sorted_ &= noted_.begin_ >= table_.last_begin_;
      table_.last_begin_ = noted_.begin_;
      table_.rows_[table_.count_++] = noted_;
      if (noted_.begin_ < least_) least_ = noted_.begin_;
      if (noted_.end_ > most_) most_ = noted_.end_;
    }
    first_ = stop_ + 1;
  }
  *view_->table_ = table_;
  stencil_span all_ = view_->span_;
  all_.begin_ = least_, all_.end_ = most_;
  if (least_ < most_) view_->span_ = stencil_hull(view_->span_, all_);
}

// The least or greatest index along an axis, over the boxes that hold the subscripts before it.
static inline long stencil_table_end(const stencil_view* view_, const long* at_, int axis_,
                                     int is_last_) {
  long end_ = is_last_ ? -__LONG_MAX__ : __LONG_MAX__;
  for (int number_ = 0; number_ < view_->box_count_; ++number_) {
    const long* box_ = stencil_box_at(view_, number_, at_, axis_);
    if (box_)
      end_ = is_last_ ? stencil_max(end_, box_[2 * axis_ + 1]) : stencil_min(end_, box_[2 * axis_]);
  }
  return end_;
}

// Reads only the pointers that lie in a box.
static inline void stencil_walk(stencil_view* view_, long* at_, int axis_, const char* items_,
                                long length_) {
  const stencil_table* table_ = view_->table_;
  if (!items_) return;

  const long* level_ = table_->levels_ + 3 * axis_;

  long first_ = stencil_table_end(view_, at_, axis_, 0),
       last_ = stencil_table_end(view_, at_, axis_, 1);
  if (length_ >= 0) first_ = stencil_max(first_, 0), last_ = stencil_min(last_, length_ - 1);
  if (axis_ + 1 == table_->depth_) {
    stencil_note_rows(view_, at_, items_, first_, last_);
    return;
  }
  for (at_[axis_] = first_; at_[axis_] <= last_; ++at_[axis_]) {
    if (stencil_table_end(view_, at_, axis_ + 1, 0) == __LONG_MAX__) continue;
    const char* member_ = items_ + at_[axis_] * level_[0] + level_[1];
    const char* next_ = member_;
    if (level_[2] != stencil_in_place) __builtin_memcpy(&next_, member_, sizeof next_);
    stencil_walk(
        view_, at_, axis_ + 1, next_,
        level_[2] == stencil_by_vector ? (long)stencil_length(member_, (size_t)level_[3]) : -1);
  }
}

STENCIL_SMALL static void stencil_find_rows(stencil_entry* entry_, stencil_view* view_) {
  stencil_table* table_ = view_->table_;
  long at_[STENCIL_MOST_AXES], most_ = 1;
  view_->span_ = stencil_make_span(view_->name_, view_->base_, view_->size_, 0, -1);
  if (stencil_table_end(view_, 0, 0, 0) == __LONG_MAX__) return;
  for (int axis_ = 0; axis_ < table_->depth_; ++axis_)
    if (__builtin_mul_overflow(
            most_,
            stencil_table_end(view_, 0, axis_, 1) - stencil_table_end(view_, 0, axis_, 0) + 1,
            &most_))
      most_ = (long)STENCIL_MAX_INDEX;
  table_->rows_ = (stencil_row*)stencil_reserve(entry_, most_, sizeof(stencil_row)).start_;
  if (table_->rows_) stencil_walk(view_, at_, 0, (const char*)view_->base_, table_->length_);
}

static inline int stencil_row_order(const void* one_, const void* other_) {
  const unsigned long first_ = ((const stencil_row*)one_)->begin_;
  const unsigned long second_ = ((const stencil_row*)other_)->begin_;
  return (first_ > second_) - (first_ < second_);
}

static inline void stencil_sort_rows(stencil_table* table_) {
  if (!table_->is_sorted_)
    stencil_sort(table_->rows_, table_->count_, sizeof(stencil_row), stencil_row_order);
  table_->is_sorted_ = 1;
}

static inline int stencil_rows_repeat(stencil_table* table_) {
  stencil_sort_rows(table_);
  for (unsigned long index_ = 1; index_ < table_->count_; ++index_)
    if (table_->rows_[index_].begin_ < table_->rows_[index_ - 1].end_) return 1;
  return 0;
}

static inline int stencil_rows_meet_span(const stencil_table* table_, stencil_span span_) {
  for (unsigned long index_ = 0; index_ < table_->count_; ++index_)
    if (table_->rows_[index_].begin_ < span_.end_ && span_.begin_ < table_->rows_[index_].end_)
      return 1;
  return 0;
}

// With `but_the_same_`, two rows do not count if they have one address and the same subscripts.
static inline int stencil_rows_meet(stencil_table* one_, stencil_table* other_, int but_the_same_) {
  unsigned long passed_ = 0;
  stencil_sort_rows(one_);
  stencil_sort_rows(other_);
  for (unsigned long index_ = 0; index_ < one_->count_; ++index_) {
    const stencil_row* row_ = &one_->rows_[index_];
    const stencil_row* rows_ = other_->rows_;
    while (passed_ < other_->count_ && rows_[passed_].end_ <= row_->begin_) ++passed_;
    for (unsigned long next_ = passed_; next_ < other_->count_ && rows_[next_].begin_ < row_->end_;
         ++next_)
      if (row_->begin_ < rows_[next_].end_ &&
          !(but_the_same_ && row_->base_ == rows_[next_].base_ &&
            row_->index_ == rows_[next_].index_))
        return 1;
  }
  return 0;
}

#endif
