// A kernel's guard: it lists its arrays, and this header tests each against those before it.
//
//   STENCIL_LAYOUT(plane, sizeof(double), ni, 1);
//   STENCIL_READS((in, mask), plane, {nj > 2, 0, nj - 1, 0, ni - 1});
//   STENCIL_WRITES(out, "=in", plane, {1, 1, nj - 2, 0, ni - 1});
//
// A layout names the size of an element and the strides. An array has a layout and boxes: whether
// each is touched, if it is not empty, and its first and last index along each axis. What is
// written may overlap neither another array nor itself, unless a rule says otherwise:
//
//   ~a   it may overlap a       =a   it may be the very same array as a
//   !a   it must not            @a   it may start where a does, as they are different members
//
// `*` stands for each other array that has no rule of its own. Valid as C99 and as C++11.
#ifndef STENCIL_GUARD_H
#define STENCIL_GUARD_H
#pragma GCC system_header

#include "rows.h"

#define STENCIL_LAYOUT(layout, size, ...)           \
  const unsigned long stencil_size_##layout = size; \
  const long stencil_strides_##layout[] = {__VA_ARGS__}

// These two are always there: arrays of one axis, with no gaps.
static const unsigned long stencil_size_doubles = sizeof(double),
                           stencil_size_floats = sizeof(float);
static const long stencil_strides_doubles[] = {1}, stencil_strides_floats[] = {1};

#define STENCIL_READS(arrays, ...) \
  STENCILCC_EACH(STENCIL_ARRAY_, (0, "", __VA_ARGS__), STENCILCC_BARE(arrays))(void) 0
#define STENCIL_WRITES(arrays, ...) \
  STENCILCC_EACH(STENCIL_ARRAY_, (1, __VA_ARGS__), STENCILCC_BARE(arrays))(void) 0
#define STENCIL_ARRAY_(array, ...) STENCIL_VIEW(array, #array, array, __VA_ARGS__);
// The same as STENCIL_READS, and the rows must not run into each other.
#define STENCIL_READS_ROWS(arrays, ...) \
  STENCILCC_EACH(STENCIL_ROWS_, (__VA_ARGS__), STENCILCC_BARE(arrays))(void) 0
#define STENCIL_ROWS_(array, ...) STENCIL_ARRAY_(array, 0, "!" #array, __VA_ARGS__)
// Only that test, for the source's local arrays.
#define STENCIL_ROWS_FIT(arrays, ...) \
  STENCILCC_EACH(STENCIL_ROWS_FIT_, (__VA_ARGS__), STENCILCC_BARE(arrays))(void) 0
#define STENCIL_ROWS_FIT_(array, ...) STENCIL_VIEW(array, #array, 0, 0, "!" #array, __VA_ARGS__);
// For what is not just a parameter in its one shape.
#define STENCIL_VIEW(id, ...) STENCIL_VIEW_(id, 0, stencil_measure, __VA_ARGS__)
// `levels` is a list in parentheses: see stencil_table.
#define STENCIL_TABLE(id, length, levels, ...)                                                  \
  const long stencil_levels_##id[] = {STENCILCC_BARE(levels)};                                  \
  stencil_table stencil_table_##id = {                                                          \
      length, (int)(STENCIL_COUNT_(stencil_levels_##id) / 3), stencil_levels_##id, 0, 0, 1, 0}; \
  STENCIL_VIEW_(id, &stencil_table_##id, stencil_find_rows, __VA_ARGS__)

#define STENCIL_COUNT_(array) (sizeof(array) / sizeof *(array))
#define STENCIL_VIEW_(id, table, measure, name, address, is_written, rules, layout, ...) \
  const long stencil_boxes_##id[][1 + 2 * STENCIL_COUNT_(stencil_strides_##layout)] = {  \
      __VA_ARGS__};                                                                      \
  stencil_view stencil_view_##id = {name,                                                \
                                    (unsigned long)(address),                            \
                                    stencil_size_##layout,                               \
                                    is_written,                                          \
                                    rules,                                               \
                                    (int)STENCIL_COUNT_(stencil_strides_##layout),       \
                                    (int)STENCIL_COUNT_(stencil_boxes_##id),             \
                                    stencil_strides_##layout,                            \
                                    (const long*)stencil_boxes_##id,                     \
                                    table,                                               \
                                    {0, 0, 0, 0, 0},                                     \
                                    0};                                                  \
  measure(&entry, &stencil_view_##id);                                                   \
  STENCIL_ADJUST_VIEW(&stencil_view_##id);                                               \
  stencil_add_view(&entry, &stencil_view_##id)
// For a target whose arrays are not where their indices say.
#define STENCIL_ADJUST_VIEW(view) ((void)0)

static inline void stencil_measure(stencil_entry* entry_, stencil_view* view_) {
  view_->span_ = stencil_make_span(view_->name_, view_->base_, view_->size_, 0, -1);
  for (int number_ = 0; number_ < view_->box_count_; ++number_) {
    const long* box_ = stencil_box_of(view_, number_);
    if (box_)
      view_->span_ =
          stencil_hull(view_->span_, stencil_make_span(view_->name_, view_->base_, view_->size_,
                                                       stencil_corner(view_, box_, 0),
                                                       stencil_corner(view_, box_, 1)));
  }
}

// The sign of the view's rule for another.
static inline char stencil_rule(const stencil_view* view_, const stencil_view* other_) {
  char sign_ = view_->is_written_ || other_->is_written_ ? '!' : '~';
  for (const char* rule_ = view_->rules_; *rule_;) {
    const size_t length_ = __builtin_strcspn(rule_ + 1, " ");
    if (length_ == __builtin_strlen(other_->name_) &&
        __builtin_strncmp(rule_ + 1, other_->name_, length_) == 0)
      return *rule_;
    if (rule_[1] == '*' && other_ != view_) sign_ = *rule_;
    rule_ += 1 + length_ + (rule_[1 + length_] == ' ');
  }
  return sign_;
}

static inline int stencil_table_axes(const stencil_view* view_) {
  return view_->table_ ? view_->table_->depth_ : 0;
}

// Whether equal indices would be the same element, and no others, if the two had one address.
static inline int stencil_have_one_layout(const stencil_view* one_, const stencil_view* other_) {
  const int first_ = stencil_table_axes(one_);
  return one_->size_ == other_->size_ && one_->rank_ == other_->rank_ &&
         __builtin_memcmp(one_->strides_, other_->strides_, sizeof(long) * (size_t)one_->rank_) ==
             0 &&
         !stencil_views_collide(one_, one_, first_) &&
         !stencil_views_collide(other_, other_, first_) &&
         !stencil_views_collide(one_, other_, first_);
}

static inline int stencil_spans_meet(stencil_span one_, stencil_span other_) {
  return one_.begin_ < other_.end_ && other_.begin_ < one_.end_;
}

// For views whose spans meet.
STENCIL_SMALL static int stencil_may_meet(const stencil_view* view_, const stencil_view* other_) {
  const char rule_ = stencil_rule(view_, other_);
  if (rule_ == '~' || __builtin_strcmp(view_->name_, other_->name_) == 0) return 1;
  const int may_be_same_ = rule_ == '@' || (rule_ == '=' && stencil_have_one_layout(view_, other_));
  if (view_->table_ && other_->table_)
    return !stencil_rows_meet(view_->table_, other_->table_, may_be_same_);
  if (view_->table_) return !stencil_rows_meet_span(view_->table_, other_->span_);
  if (other_->table_) return !stencil_rows_meet_span(other_->table_, view_->span_);
  return may_be_same_ && view_->base_ == other_->base_;
}

__attribute__((__noinline__, __unused__)) static void stencil_add_view(stencil_entry* entry_,
                                                                       stencil_view* view_) {
  view_->earlier_ = entry_->views_;
  entry_->views_ = view_;
  if (!entry_->ready_) return;
  if (view_->rank_ > 1 && stencil_rule(view_, view_) == '!') {
    if (stencil_views_collide(view_, view_, stencil_table_axes(view_))) {
      // Rows of no length are those of an empty grid, whose boxes may be too wide.
      stencil_original_if(entry_, !view_->table_ && view_->strides_[0] == 0);
      stencil_fail(entry_, "the rows of ", view_->name_, " run into each other");
    }
    if (view_->table_ && stencil_rows_repeat(view_->table_))
      stencil_fail(entry_, "the rows of ", view_->name_, " overlap");
  }
  for (const stencil_view* other_ = view_->earlier_; other_; other_ = other_->earlier_)
    if (stencil_spans_meet(view_->span_, other_->span_) && !stencil_may_meet(view_, other_))
      stencil_fail(entry_, view_->name_, " overlaps ", other_->name_);
}

// Follows the views. None that is written may hold one of the scalars.
static inline void stencil_keep_clear(stencil_entry* entry_, const stencilcc_place* scalars_) {
  for (const stencilcc_place* scalar_ = scalars_; scalar_->name_; ++scalar_) {
    const stencil_span span_ =
        stencil_make_span("", (unsigned long)scalar_->start_, scalar_->bytes_, 0, 0);
    for (const stencil_view* view_ = entry_->views_; view_; view_ = view_->earlier_)
      if (view_->is_written_ && stencil_spans_meet(view_->span_, span_) &&
          (!view_->table_ || stencil_rows_meet_span(view_->table_, span_)))
        stencil_fail(entry_, view_->name_, " overlaps ", scalar_->name_);
  }
}

// What is swapped may have another name, which would keep the old elements.
#define STENCIL_DISTINCT(swapped, other)                                                \
  stencil_require(&entry, !(swapped) || (const void*)(swapped) != (const void*)(other), \
                  #other " may be another name for " #swapped)

// Around all the views of that name.
static inline stencil_span stencil_span_of(const stencil_entry* entry_, const char* name_) {
  stencil_span span_ = stencil_make_span(name_, 0, 1, 0, -1);
  for (const stencil_view* view_ = entry_->views_; view_; view_ = view_->earlier_)
    if (__builtin_strcmp(view_->name_, name_) == 0) span_ = stencil_hull(span_, view_->span_);
  return span_;
}

#endif
