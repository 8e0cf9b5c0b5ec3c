// Part of runtime.h: the walk through skewed tiles.
//
// Sweeps advance through the domain together, each a *lag* behind the front. One or two axes are
// cut into *strips*, and each thread takes a *part*: a strip on each. A strip shrinks by the lag at
// both ends, so that it needs nothing from its neighbours. Later *rounds* fill in the *seams*
// between the strips, which grow as much. The two ends of a periodic axis are one seam, with two
// *sides*.
#ifndef STENCIL_SKEW_H
#define STENCIL_SKEW_H
#pragma GCC system_header

typedef struct {
  long first_, bound_;
  long margin_;  // If it is periodic: the positions at each end that may meet those at the other.
  long strips_, origin_, span_;  // Strip n starts at origin + n * span / strips.
  long advance_;                 // From one front to the next.
  int has_end_seams_;            // Its strips shrink at its open ends too.
} stencil_tiled_axis;

typedef struct {
  stencil_tiled_axis axes_[2];
  long steps_, slope_;
  long reach_;  // No lag is greater.
} stencil_tiling;

// A strip or a seam on one axis. With no lag, it runs from `low` to `high`.
typedef struct {
  long low_, high_;
  long taper_;  // 1 if it shrinks with the lag, and -1 if it grows.
  long front_, advance_, fronts_;
  long leap_;  // If not 0, the second half of its fronts are those of a copy, that much further on.
  long sides_;  // With two, it is what lies outside `low` and `high`.
} stencil_window;

typedef struct {
  stencil_window axes_[2];
  long walked_;  // The fronts that are done.
} stencil_tile;

// Cutting

static inline stencil_tiled_axis stencil_periodic_axis(long first_, long bound_, long margin_) {
  const stencil_tiled_axis axis_ = {first_, bound_, margin_, 1, first_, bound_ - first_, 1, 0};
  return axis_;
}

static inline stencil_tiled_axis stencil_open_axis(long first_, long bound_) {
  return stencil_periodic_axis(first_, bound_, 0);
}

// What the strips share out.
static inline long stencil_inner_length(stencil_tiled_axis axis_) {
  return axis_.bound_ - axis_.first_ - 2 * axis_.margin_;
}

// Skewed bounds reach past the domain, and must still fit an int.
static inline int stencil_is_too_long(long first_, long bound_) {
  return stencil_min(first_, bound_) <= -(1L << 30) || stencil_max(first_, bound_) >= 1L << 30;
}

// An open axis of a kernel that has no loops but its tiles. If it is too long, the original code
// runs.
#define STENCIL_AXIS(first, bound) stencil_checked_axis(&entry, first, bound)
static inline stencil_tiled_axis stencil_checked_axis(stencil_entry* entry_, long first_,
                                                      long bound_) {
  stencil_original_if(entry_, stencil_is_too_long(first_, bound_));
  return stencil_open_axis(first_, bound_);
}

static inline int stencil_can_skew(long first_, long bound_) {
  return first_ < bound_ && !stencil_is_too_long(first_, bound_);
}

// Into that many strips, but none so thin that the seams on its two sides would meet. The strips
// shrink at open ends too, which leaves half a seam at each. So there are as many seams as strips,
// and no thread waits while the others fill them in.
static inline void stencil_cut_axis(stencil_tiled_axis* axis_, long strips_, long reach_) {
  axis_->origin_ = axis_->first_ + axis_->margin_;
  axis_->span_ = stencil_inner_length(*axis_);
  axis_->strips_ = stencil_max(stencil_min(strips_, axis_->span_ / stencil_max(2 * reach_, 1)), 1);
  axis_->has_end_seams_ = !axis_->margin_ && axis_->strips_ > 1;
}

// For nests that advance together along one axis.
static inline stencil_tiling stencil_tiles_in_space(stencil_tiled_axis rows_, long reach_,
                                                    long strip_, long advance_) {
  stencil_tiling tiling_ = {{rows_, stencil_open_axis(0, 1)}, 1, reach_, reach_};
  tiling_.axes_[0].strips_ = (stencil_max(rows_.span_, 1) - 1) / strip_ + 1;
  tiling_.axes_[0].span_ = tiling_.axes_[0].strips_ * strip_;
  tiling_.axes_[0].advance_ = advance_;
  tiling_.axes_[1].advance_ = 1 + reach_;
  return tiling_;
}

// Walking

static inline long stencil_steps(stencil_tiling tiling_) { return tiling_.steps_; }

// Bit n of a round's number is set if it takes the seams of axis n.
static inline long stencil_rounds(stencil_tiling tiling_) {
  for (int n_ = 2; n_-- > 0;)
    if (tiling_.axes_[n_].margin_ || (tiling_.axes_[n_].strips_ > 1 && tiling_.reach_))
      return 2 << n_;
  return 1;
}

static inline long stencil_parts(stencil_tiling tiling_) {
  return tiling_.axes_[0].strips_ * tiling_.axes_[1].strips_;
}

// That strip, or the seam before it.
static inline stencil_window stencil_window_of(stencil_tiled_axis axis_, long reach_, long strip_,
                                               long is_seam_) {
  const long cut_ = axis_.origin_ + strip_ * axis_.span_ / axis_.strips_;
  const long next_ = axis_.origin_ + (strip_ + 1) * axis_.span_ / axis_.strips_;
  const long past_ = axis_.bound_ + reach_;
  if (is_seam_ && strip_ == 0 && axis_.has_end_seams_) {
    const long fronts_ = (2 * reach_ + axis_.advance_ - 1) / axis_.advance_;
    const stencil_window ends_ = {cut_,           cut_,        -1,          cut_,
                                  axis_.advance_, 2 * fronts_, axis_.span_, 1};
    return ends_;
  }
  if (is_seam_ && strip_ == 0) {
    const stencil_window ends_ = {cut_,
                                  axis_.bound_ - axis_.margin_,
                                  -1,
                                  axis_.first_,
                                  past_ - axis_.first_,
                                  axis_.margin_ > 0,
                                  0,
                                  2};
    return ends_;
  }
  stencil_window window_ = {
      cut_, is_seam_ ? cut_ : next_, is_seam_ ? -1 : 1, 0, axis_.advance_, 0, 0, 1};
  const int has_flat_ends_ = !axis_.margin_ && !axis_.has_end_seams_;
  if (has_flat_ends_ && strip_ == 0) window_.low_ = axis_.first_ - reach_;
  if (has_flat_ends_ && strip_ + 1 == axis_.strips_ && !is_seam_) window_.high_ = past_;
  window_.front_ = stencil_max(window_.low_, axis_.first_);
  const long length_ = stencil_min(window_.high_ + 2 * reach_ * is_seam_, past_) - window_.front_;
  window_.fronts_ = length_ > 0 ? (length_ - 1) / axis_.advance_ + 1 : 0;
  return window_;
}

static inline stencil_tile stencil_tile_of(stencil_tiling tiling_, long round_, long part_) {
  const long across_ = tiling_.axes_[1].strips_;
  const stencil_tile tile_ = {
      {stencil_window_of(tiling_.axes_[0], tiling_.reach_, part_ / across_, round_ % 2),
       stencil_window_of(tiling_.axes_[1], tiling_.reach_, part_ % across_, round_ / 2)},
      0};
  return tile_;
}

static inline long stencil_fronts(stencil_tile tile_) {
  return tile_.axes_[0].fronts_ * tile_.axes_[1].fronts_;
}

static inline stencil_window stencil_window_at(stencil_window window_, long front_) {
  if (window_.leap_ && 2 * front_ >= window_.fronts_) {
    front_ -= window_.fronts_ / 2;
    window_.low_ += window_.leap_;
    window_.high_ += window_.leap_;
    window_.front_ += window_.leap_;
  }
  window_.front_ += front_ * window_.advance_;
  return window_;
}

// The fronts go along the first axis, and then start again further along the second.
static inline stencil_tile stencil_at_front(stencil_tile tile_, long front_) {
  const long along_ = tile_.axes_[0].fronts_;
  tile_.axes_[0] = stencil_window_at(tile_.axes_[0], front_ % along_);
  tile_.axes_[1] = stencil_window_at(tile_.axes_[1], front_ / along_);
  return tile_;
}

// Each thread of a team comes here. The statement that follows runs once for each front, which it
// knows as `at`, and the threads wait for each other after each round.
// clang-format off
#define STENCIL_FOR_EACH_FRONT(at, tiling) \
  for (long stencil_round_ = 0; stencil_round_ < stencil_rounds(tiling); \
       stencil_barrier(), ++stencil_round_) \
    _Pragma("omp for nowait") \
    for (long stencil_part_ = 0; stencil_part_ < stencil_parts(tiling); ++stencil_part_) \
      for (stencil_tile stencil_tile_ = stencil_tile_of(tiling, stencil_round_, stencil_part_), at; \
           stencil_tile_.walked_ < stencil_fronts(stencil_tile_) && \
           (at = stencil_at_front(stencil_tile_, stencil_tile_.walked_), 1); \
           ++stencil_tile_.walked_)
// clang-format on

static inline long stencil_sides(stencil_tile tile_) {
  return tile_.axes_[0].sides_ * tile_.axes_[1].sides_;
}

static inline stencil_window stencil_window_side(stencil_window window_, long is_far_, long lag_) {
  if (window_.sides_ == 1) return window_;
  const long near_bound_ = window_.low_ + lag_;
  window_.low_ = is_far_ ? stencil_max(window_.high_ - lag_, near_bound_) : window_.front_;
  window_.high_ = is_far_ ? window_.front_ + window_.advance_ : near_bound_;
  window_.taper_ = 0;
  return window_;
}

// For a sweep with that lag.
static inline stencil_tile stencil_at_side(stencil_tile tile_, long side_, long lag_) {
  const long along_ = tile_.axes_[0].sides_ - 1;
  tile_.axes_[0] = stencil_window_side(tile_.axes_[0], side_ & along_, lag_);
  tile_.axes_[1] = stencil_window_side(tile_.axes_[1], side_ >> along_, lag_);
  return tile_;
}

// The positions of a sweep with that lag, on one axis.
static inline long stencil_first(stencil_tile tile_, int axis_, long lag_) {
  const stencil_window window_ = tile_.axes_[axis_];
  return stencil_max(window_.front_ - lag_, window_.low_ + window_.taper_ * lag_);
}

static inline long stencil_bound(stencil_tile tile_, int axis_, long lag_) {
  const stencil_window window_ = tile_.axes_[axis_];
  return stencil_min(window_.front_ + window_.advance_ - lag_,
                     window_.high_ - window_.taper_ * lag_);
}

// Those of them within a loop's own bounds, and whether they hold one position.
#define stencil_from(tile, axis, lag, first) stencil_lmax(first, stencil_first(tile, axis, lag))
#define stencil_to(tile, axis, lag, bound) stencil_lmin(bound, stencil_bound(tile, axis, lag))
#define stencil_holds(tile, axis, lag, position) \
  ((position) >= stencil_first(tile, axis, lag) && (position) < stencil_bound(tile, axis, lag))

#endif
