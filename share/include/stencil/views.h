// A view: an array's address, its strides and the boxes that are touched. Part of guard.h.
#ifndef STENCIL_VIEWS_H
#define STENCIL_VIEWS_H
#pragma GCC system_header

#include "space.h"

#define STENCIL_MOST_AXES 16

typedef struct {
  const char* name_;
  unsigned long base_;
  unsigned long begin_;  // Addresses as numbers, since a pointer may be null or out of its array.
  unsigned long end_;
  unsigned long size_;  // Of an element.
} stencil_span;

// The elements `first_` to `last_` from `base_` on.
static inline stencil_span stencil_make_span(const char* name_, unsigned long base_,
                                             unsigned long size_, long first_, long last_) {
  stencil_span span_ = {name_, base_, 0, 0, size_};
  if (base_ && first_ <= last_) {
    span_.begin_ = base_ + (unsigned long)first_ * size_;
    span_.end_ = base_ + ((unsigned long)last_ + 1) * size_;
  }
  return span_;
}

static inline stencil_span stencil_hull(stencil_span one_, stencil_span other_) {
  if (other_.begin_ == other_.end_) return one_;
  if (one_.begin_ == one_.end_) return other_;
  one_.begin_ = stencil_min(one_.begin_, other_.begin_);
  one_.end_ = stencil_max(one_.end_, other_.end_);
  return one_;
}

typedef struct stencil_view {
  const char* name_;
  unsigned long base_, size_;
  int is_written_;
  const char* rules_;  // See guard.h.
  int rank_, box_count_;
  const long* strides_;
  // For each box: whether it is touched at all, and then the first and last index along each axis.
  const long* boxes_;
  struct stencil_table* table_;  // Set if the first axes pick a row from a table of pointers.
  stencil_span span_;
  struct stencil_view* earlier_;
} stencil_view;

// Its ranges, or null if it is empty.
static inline const long* stencil_box_of(const stencil_view* view_, int number_) {
  const long* box_ = view_->boxes_ + number_ * (1 + 2 * view_->rank_);
  for (int axis_ = 0; axis_ < view_->rank_; ++axis_)
    if (box_[1 + 2 * axis_] > box_[2 + 2 * axis_]) return 0;
  return box_[0] ? box_ + 1 : 0;
}

// The least offset in a box, or the greatest.
static inline long stencil_corner(const stencil_view* view_, const long* box_, int is_last_) {
  unsigned long offset_ = 0;
  for (int axis_ = 0; axis_ < view_->rank_; ++axis_)
    offset_ += (unsigned long)view_->strides_[axis_] *
               (unsigned long)box_[2 * axis_ + (is_last_ != (view_->strides_[axis_] < 0))];
  return (long)offset_;
}

// How far the indices of two points may differ along an axis.
typedef struct {
  long stride_, least_, most_;
} stencil_distance;

// Whether some distances, not all of them zero unless `differs_`, move by `target_` elements. The
// strides are positive and fall. It says yes once it has run out of steps.
STENCIL_SMALL static int stencil_can_move(const stencil_distance* axes_, int count_,
                                          __int128 target_, int differs_, long* steps_) {
  if (count_ == 0) return differs_ && target_ == 0;
  __int128 least_ = 0, most_ = 0;
  for (int axis_ = 1; axis_ < count_; ++axis_) {
    least_ += (__int128)axes_[axis_].least_ * axes_[axis_].stride_;
    most_ += (__int128)axes_[axis_].most_ * axes_[axis_].stride_;
  }
  // Beyond these, the other axes could not make up for it.
  const __int128 first_ = (target_ - most_) / axes_->stride_ - 1;
  const __int128 last_ = (target_ - least_) / axes_->stride_ + 1;
  for (__int128 by_ = stencil_max(first_, axes_->least_); by_ <= stencil_min(last_, axes_->most_);
       ++by_)
    if (--*steps_ < 0 || stencil_can_move(axes_ + 1, count_ - 1, target_ - by_ * axes_->stride_,
                                          differs_ || by_ != 0, steps_))
      return 1;
  return 0;
}

// Whether different indices in the two boxes are ever one element. The axes may be in any order.
STENCIL_SMALL static int stencil_boxes_collide(const stencil_view* view_, int first_axis_,
                                               const long* one_, const long* other_) {
  stencil_distance axes_[STENCIL_MOST_AXES];
  int count_ = 0, differs_ = 0;
  long steps_ = 1 << 14;
  if (view_->rank_ > STENCIL_MOST_AXES) return 1;
  for (int axis_ = first_axis_; axis_ < view_->rank_; ++axis_) {
    const long stride_ = view_->strides_[axis_];
    const long least_ = one_[2 * axis_] - other_[2 * axis_ + 1];
    const long most_ = one_[2 * axis_ + 1] - other_[2 * axis_];
    const stencil_distance own_ = {stride_ < 0 ? -stride_ : stride_, stride_ < 0 ? -most_ : least_,
                                   stride_ < 0 ? -least_ : most_};
    if (stride_ == 0 && (least_ != 0 || most_ != 0)) differs_ = 1;
    if (stride_ == 0) continue;
    int at_ = count_++;
    for (; at_ > 0 && axes_[at_ - 1].stride_ < own_.stride_; --at_) axes_[at_] = axes_[at_ - 1];
    axes_[at_] = own_;
  }
  // The usual case: each stride is more than all the smaller ones can move.
  __int128 reach_ = 0;
  int nests_ = !differs_;
  for (int axis_ = count_; axis_-- > 0;) {
    nests_ = nests_ && reach_ < axes_[axis_].stride_;
    reach_ +=
        (__int128)stencil_max(axes_[axis_].most_, -axes_[axis_].least_) * axes_[axis_].stride_;
  }
  return !nests_ && stencil_can_move(axes_, count_, 0, differs_, &steps_);
}

// The same for all the boxes of two views with one layout, or of a view and itself.
static inline int stencil_views_collide(const stencil_view* one_, const stencil_view* other_,
                                        int first_axis_) {
  for (int number_ = 0; number_ < one_->box_count_ && one_->rank_ > first_axis_ + 1; ++number_) {
    const long* box_ = stencil_box_of(one_, number_);
    for (int next_ = one_ == other_ ? number_ : 0; box_ && next_ < other_->box_count_; ++next_)
      if (stencil_box_of(other_, next_) &&
          stencil_boxes_collide(one_, first_axis_, box_, stencil_box_of(other_, next_)))
        return 1;
  }
  return 0;
}

#endif
