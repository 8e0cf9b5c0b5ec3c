// Overlap tests on tables of rows, such as `double**`. A part of runtime.h, which includes it.
//
// Rows that were allocated one by one may lie between those of another table, so each is noted on
// its own. They are sorted only if they are out of order and the tables' hulls do not settle it.
#ifndef STENCIL_ROWS_H
#define STENCIL_ROWS_H
#pragma GCC system_header

#include "space.h"

extern void stencil_sort(void*, unsigned long, unsigned long, int (*)(const void*, const void*))
    STENCIL_SYMBOL("qsort");

// The items `first_` to `last_` of each row from `low_` to `high_`.
typedef struct {
  int used_;
  long first_, last_;
  long low_[3], high_[3];
} stencil_box;

typedef struct {
  unsigned long base_, begin_, end_;
  unsigned long index_;  // Which of the walk's positions it is at.
} stencil_row;

typedef struct {
  const char* name_;
  const stencil_box* boxes_;
  unsigned long box_count_;
  stencil_box hull_;
  long positions_, position_;  // How many the hull has, and how many have been left behind.
  long at_[3];                 // The subscripts of the current row,
  long first_, last_;          // and what is touched of it.
  stencil_row* rows_;
  unsigned long count_;
  unsigned long begin_, end_;  // Around all the rows.
  int sorted_;
} stencil_rows;

// After `when`: the first and last item of a row, then both ends of each of the table's axes.
#define STENCIL_BOX(when, ...) STENCIL_BOX_(when, __VA_ARGS__, 0, 0, 0, 0, 0)
#define STENCIL_BOX_(when, first, last, a, b, c, d, e, f, ...) \
  ((when) ? stencil_make_box(1, first, last, a, b, c, d, e, f) \
          : stencil_make_box(0, 0, 0, 0, 0, 0, 0, 0, 0))

static inline stencil_box stencil_make_box(int used_, long first_, long last_, long a_, long b_,
                                           long c_, long d_, long e_, long f_) {
  const stencil_box box_ = {
      used_ && a_ <= b_ && c_ <= d_ && e_ <= f_, first_, last_, {a_, c_, e_}, {b_, d_, f_}};
  return box_;
}

#define STENCIL_ROWS(entry, name, boxes) \
  stencil_make_rows(entry, name, boxes, sizeof(boxes) / sizeof(stencil_box))

static inline stencil_rows stencil_make_rows(stencil_entry* entry_, const char* name_,
                                             const stencil_box* boxes_, unsigned long count_) {
  stencil_rows table_;
  stencil_box* hull_ = &table_.hull_;
  long positions_ = 1;
  __builtin_memset(&table_, 0, sizeof table_);
  table_.name_ = name_;
  table_.boxes_ = boxes_;
  table_.box_count_ = count_;
  table_.begin_ = ~0UL;
  table_.sorted_ = 1;
  for (const stencil_box* box_ = boxes_; box_ < boxes_ + count_; ++box_) {
    if (!box_->used_) continue;
    if (!hull_->used_) *hull_ = *box_;
    for (int axis_ = 0; axis_ < 3; ++axis_) {
      hull_->low_[axis_] = stencil_min(hull_->low_[axis_], box_->low_[axis_]);
      hull_->high_[axis_] = stencil_max(hull_->high_[axis_], box_->high_[axis_]);
    }
  }
  if (!hull_->used_) return table_;
  for (int axis_ = 0; axis_ < 3; ++axis_) {
    table_.at_[axis_] = hull_->low_[axis_];
    if (__builtin_mul_overflow(positions_, hull_->high_[axis_] - hull_->low_[axis_] + 1,
                               &positions_))
      positions_ = (long)STENCIL_MAX_INDEX;
  }
  table_.rows_ = (stencil_row*)stencil_reserve(entry_, positions_, sizeof(stencil_row)).start_;
  if (table_.rows_) table_.positions_ = positions_;
  return table_;
}

// Moves on to the next row that lies in a box, if there is one.
static inline int stencil_next_row(stencil_rows* table_) {
  long* at_ = table_->at_;
  while (table_->position_ < table_->positions_) {
    int found_ = 0;
    if (table_->position_++ > 0)
      for (int axis_ = 2; ++at_[axis_] > table_->hull_.high_[axis_] && axis_ > 0; --axis_)
        at_[axis_] = table_->hull_.low_[axis_];
    for (unsigned long index_ = 0; index_ < table_->box_count_; ++index_) {
      const stencil_box* box_ = &table_->boxes_[index_];
      int inside_ = box_->used_;
      for (int axis_ = 0; axis_ < 3; ++axis_)
        inside_ = inside_ && box_->low_[axis_] <= at_[axis_] && at_[axis_] <= box_->high_[axis_];
      if (!inside_) continue;
      table_->first_ = found_ ? stencil_min(table_->first_, box_->first_) : box_->first_;
      table_->last_ = found_ ? stencil_max(table_->last_, box_->last_) : box_->last_;
      found_ = 1;
    }
    if (found_) return 1;
  }
  return 0;
}

static inline int stencil_is_below(long index_, unsigned long size_) {
  return (unsigned long)index_ < size_;
}

#define STENCIL_NOTE_ROW(table, ...) \
  stencil_note_row(table, (unsigned long)(__VA_ARGS__), sizeof *(__VA_ARGS__))
#define STENCIL_NOTE_VECTOR(table, ...)                                                         \
  stencil_note_vector(table, (unsigned long)(__VA_ARGS__).data(), sizeof *(__VA_ARGS__).data(), \
                      (long)(__VA_ARGS__).size())

static inline void stencil_note_row(stencil_rows* table_, unsigned long base_,
                                    unsigned long size_) {
  const stencil_span span_ = stencil_make_span("", base_, size_, table_->first_, table_->last_);
  const stencil_row row_ = {base_, span_.begin_, span_.end_, (unsigned long)table_->position_ - 1};
  if (row_.begin_ == row_.end_) return;
  if (table_->count_ > 0 && row_.begin_ < table_->rows_[table_->count_ - 1].begin_)
    table_->sorted_ = 0;
  table_->rows_[table_->count_++] = row_;
  table_->begin_ = stencil_min(table_->begin_, row_.begin_);
  table_->end_ = stencil_max(table_->end_, row_.end_);
}

static inline void stencil_note_vector(stencil_rows* table_, unsigned long base_,
                                       unsigned long size_, long length_) {
  table_->first_ = stencil_max(table_->first_, 0);
  table_->last_ = stencil_min(table_->last_, length_ - 1);
  stencil_note_row(table_, base_, size_);
}

static inline int stencil_row_order(const void* one_, const void* other_) {
  const unsigned long first_ = ((const stencil_row*)one_)->begin_;
  const unsigned long second_ = ((const stencil_row*)other_)->begin_;
  return (first_ > second_) - (first_ < second_);
}

static inline void stencil_sort_rows(stencil_rows* table_) {
  if (!table_->sorted_)
    stencil_sort(table_->rows_, table_->count_, sizeof(stencil_row), stencil_row_order);
  table_->sorted_ = 1;
}

static inline void stencil_rows_distinct(stencil_entry* entry_, stencil_rows* table_) {
  stencil_sort_rows(table_);
  for (unsigned long index_ = 1; index_ < table_->count_; ++index_)
    if (table_->rows_[index_].begin_ < table_->rows_[index_ - 1].end_)
      stencil_fail(entry_, "the rows of ", table_->name_, " overlap");
}

static inline void stencil_rows_avoid(stencil_entry* entry_, const stencil_rows* table_,
                                      stencil_span span_) {
  if (span_.end_ <= table_->begin_ || table_->end_ <= span_.begin_) return;
  for (unsigned long index_ = 0; index_ < table_->count_; ++index_)
    if (table_->rows_[index_].begin_ < span_.end_ && span_.begin_ < table_->rows_[index_].end_)
      stencil_fail(entry_, table_->name_, " overlaps ", span_.name_);
}

// Whether the two rows start at one address and have the same subscripts in their tables.
static inline int stencil_is_same_row(const stencil_rows* one_, const stencil_row* first_,
                                      const stencil_rows* other_, const stencil_row* second_) {
  long rest_ = (long)first_->index_, other_rest_ = (long)second_->index_;
  for (int axis_ = 2; axis_ >= 0; --axis_) {
    const long low_ = one_->hull_.low_[axis_], other_low_ = other_->hull_.low_[axis_];
    const long length_ = one_->hull_.high_[axis_] - low_ + 1;
    const long other_length_ = other_->hull_.high_[axis_] - other_low_ + 1;
    if (low_ + rest_ % length_ != other_low_ + other_rest_ % other_length_) return 0;
    rest_ /= length_;
    other_rest_ /= other_length_;
  }
  return first_->base_ == second_->base_;
}

// No row of one may overlap a row of the other, unless `same_` holds and it is the same row.
static inline void stencil_rows_apart(stencil_entry* entry_, stencil_rows* one_,
                                      stencil_rows* other_, int same_) {
  unsigned long passed_ = 0;
  if (one_->end_ <= other_->begin_ || other_->end_ <= one_->begin_) return;
  stencil_sort_rows(one_);
  stencil_sort_rows(other_);
  for (unsigned long index_ = 0; index_ < one_->count_ && entry_->ready_; ++index_) {
    const stencil_row* row_ = &one_->rows_[index_];
    const stencil_row* rows_ = other_->rows_;
    while (passed_ < other_->count_ && rows_[passed_].end_ <= row_->begin_) ++passed_;
    for (unsigned long next_ = passed_; next_ < other_->count_ && rows_[next_].begin_ < row_->end_;
         ++next_)
      if (row_->begin_ < rows_[next_].end_ &&
          !(same_ && stencil_is_same_row(one_, row_, other_, &rows_[next_])))
        stencil_fail(entry_, one_->name_, " overlaps ", other_->name_);
  }
}

#endif
