// Part of runtime.h: the shape of tiles in time, from the caches and threads of the machine.
//
// A *cell* is one position on both tiled axes, in all the fields. Each step lags `slope` positions
// behind the last. Stored IR text may call any function here that takes only numbers.
#ifndef STENCIL_TIME_TILES_H
#define STENCIL_TIME_TILES_H
#pragma GCC system_header

// The columns whose rows fit `bytes` while that many steps are under way.
static inline long stencil_columns_in(long bytes_, long slope_, long steps_, long cell_) {
  return bytes_ / stencil_max(cell_, 1) / (slope_ * (steps_ + 1) + 1) - slope_;
}

// A narrower tile has short rows, or loads more at its leaning edges than inside.
static inline long stencil_least_columns(long slope_, long steps_, long cell_) {
  return stencil_max(STENCIL_AT_LEAST(8192 / stencil_max(cell_, 1)), slope_ * steps_);
}

// Where the tiles of a part lie.
typedef struct {
  long bytes_;
  long least_columns_, most_columns_;
  long most_steps_;
} stencil_room;

// That is a core's own cache, or a share of the next level if that allows too few steps. A `busy`
// step has so much to work out that it would run no faster from there than from memory.
static inline stencil_room stencil_room_for(long columns_, long slope_, long cell_, int busy_) {
  const long own_ = STENCIL_CACHE_BYTES, few_ = 12;
  const long most_share_ = STENCIL_SHARED_CACHE_BYTES / 2 / stencil_threads();
  const long share_ = stencil_min(most_share_, 8 * own_);
  const long least_ = stencil_min(columns_, stencil_least_columns(slope_, few_, cell_));
  stencil_room room_ = {own_, 0, columns_, 64};
  if (busy_ || share_ <= own_) return room_;
  const long in_own_ = stencil_columns_in(own_, slope_, few_, cell_);
  // Behind a small second level stands a quick third, in which whole rows beat narrow tiles.
  const int suits_rows_ =
      columns_ == 1 ||
      (own_ <= 256 << 10 && stencil_columns_in(share_, slope_, few_, cell_) >= columns_);
  if (in_own_ < columns_ && suits_rows_) {
    room_.bytes_ = share_;
    room_.least_columns_ = columns_;
  } else if (in_own_ < least_) {
    // A tile is three times as wide as it leans: more steps would leave each fewer hits nearby.
    long reach_ = stencil_max(stencil_least_columns(slope_, 2, cell_), few_);
    room_.bytes_ = stencil_min(most_share_, 28 * own_);
    while (reach_ < 2 * few_ && 3 * (reach_ + 1) * (reach_ + 1) <= room_.bytes_ / cell_) ++reach_;
    room_.most_columns_ = 3 * reach_;
    room_.most_steps_ = stencil_min(reach_ / stencil_max(slope_, 1), room_.most_steps_);
  }
  return room_;
}

// The columns that a tile needs for that many steps.
static inline long stencil_needed_columns(stencil_room room_, long columns_, long slope_,
                                          long steps_, long cell_) {
  return stencil_max(room_.least_columns_,
                     stencil_min(columns_, stencil_least_columns(slope_, steps_, cell_)));
}

// The most steps that suit a part of that size.
STENCIL_SMALL static long stencil_steps_in_part(long steps_, long slope_, long cell_, int busy_,
                                                long rows_, long columns_, int has_seams_across_) {
  const stencil_room room_ = stencil_room_for(columns_, slope_, cell_, busy_);
  const long thinnest_ = has_seams_across_ ? stencil_min(rows_, columns_) : rows_;
  long most_ = 1;
  while (most_ < stencil_min(steps_, room_.most_steps_) && 2 * slope_ * (most_ + 1) <= thinnest_ &&
         stencil_columns_in(room_.bytes_, slope_, most_ + 1, cell_) >=
             stencil_needed_columns(room_, columns_, slope_, most_ + 1, cell_))
    ++most_;
  return most_;
}

// The width of a tile within a part of that many columns.
STENCIL_SMALL static long stencil_skewed_tile(long columns_, long slope_, long steps_, long cell_,
                                              int busy_) {
  if (steps_ < 2) return 1;
  const stencil_room room_ = stencil_room_for(columns_, slope_, cell_, busy_);
  const long fit_ = stencil_columns_in(room_.bytes_, slope_, steps_, cell_);
  const long least_ = stencil_needed_columns(room_, columns_, slope_, steps_, cell_);
  const long most_ = stencil_max(stencil_min(fit_, room_.most_columns_), stencil_max(least_, 1));
  const long length_ = columns_ + slope_ * steps_;
  return most_ >= columns_ ? length_ : (length_ - 1) / ((length_ - 1) / most_ + 1) + 1;
}

// The rows by which a front advances, given the bytes in one. If a tile is too large for a core's
// own cache, a step finds there only the rows that the last one took at this front. The sweeps over
// ghost cells cost each front some tests. Rows of numbers may run in pairs.
static inline long stencil_time_front(stencil_tiling tiling_, long row_, long cell_) {
  const int is_periodic_ = tiling_.axes_[0].margin_ || tiling_.axes_[1].margin_;
  const long own_rows_ = STENCIL_CACHE_BYTES / row_;
  const long thick_ =
      own_rows_ < tiling_.reach_ ? stencil_min(own_rows_ - 2 * tiling_.slope_, 8) : 1;
  const long rows_ = stencil_max(stencil_front_size(row_ / (is_periodic_ ? 64 : 16)), thick_);
  return cell_ <= 128 || tiling_.axes_[1].bound_ == 1 ? rows_ + rows_ % 2 : rows_;
}

// How many strips the second axis gets. It is cut only if that allows half as many steps again, and
// leaves few threads idle.
STENCIL_SMALL static long stencil_strips_across(long steps_, long slope_, long cell_, int busy_,
                                                long rows_, long columns_) {
  const long threads_ = stencil_threads();
  const long most_ =
      stencil_min(threads_, columns_ / stencil_max(stencil_least_columns(0, 0, cell_), 1));
  long best_ = 1, best_steps_ = 0;
  for (long across_ = 1; across_ <= most_ && 3 * best_steps_ <= 2 * steps_; ++across_) {
    if (10 * (threads_ % across_) > threads_) continue;
    const long own_ =
        stencil_steps_in_part(steps_, slope_, cell_, busy_, rows_ / (threads_ / across_),
                              columns_ / across_, across_ > 1);
    if (2 * own_ >= 3 * best_steps_) best_ = across_, best_steps_ = own_;
  }
  return best_;
}

// Where several steps at once do not pay, a tile has one, whose last sweep has that `lag`. The
// threads then get even parts if there is `work` enough, in operations for each cell, and a part is
// cut up only so that the rows which a sweep reads again stay in the cache.
static inline stencil_tiling stencil_tiles_of_one_step(stencil_tiling tiling_, long cell_,
                                                       long lag_, long work_) {
  stencil_tiled_axis* const rows_ = &tiling_.axes_[0];
  stencil_tiled_axis* const columns_ = &tiling_.axes_[1];
  tiling_.steps_ = 1;
  tiling_.reach_ = lag_;
  if (stencil_is_too_long(rows_->first_, rows_->bound_) ||
      stencil_is_too_long(columns_->first_, columns_->bound_))
    return tiling_;
  const long length_ = stencil_max(rows_->span_, 0), breadth_ = stencil_max(columns_->span_, 0);
  const long threads_ =
      stencil_worth_threads(length_ * breadth_, stencil_max(work_, 1)) ? stencil_threads() : 1;
  const long most_across_ =
      stencil_max(breadth_ / stencil_max(stencil_least_columns(0, 0, cell_), 1), 1);
  long along_ = threads_;
  for (long across_ = 2; across_ <= stencil_min(threads_, most_across_) && length_ < 8 * along_ &&
                         (length_ % along_ != 0 || length_ < 2 * lag_ * along_);
       ++across_)
    if (threads_ % across_ == 0) along_ = threads_ / across_;
  stencil_cut_axis(rows_, along_, lag_);
  stencil_cut_axis(columns_, threads_ / along_, lag_);
  rows_->advance_ = length_ + 2 * lag_ + 1;
  const long part_ = breadth_ / columns_->strips_ + 2 * lag_ + 1;
  const long column_ = stencil_max(cell_, 1) * (tiling_.slope_ + 1);
  const long most_ = part_ <= STENCIL_LEAST_CACHE_BYTES / column_
                         ? part_
                         : stencil_max(STENCIL_CACHE_BYTES / column_, STENCIL_AT_LEAST(8));
  columns_->advance_ = (part_ - 1) / ((part_ - 1) / most_ + 1) + 1;
  return tiling_;
}

// The steps and the width are chosen here if those `wished` are 0.
STENCIL_SMALL static stencil_tiling stencil_time_tiles(stencil_tiled_axis rows_,
                                                       stencil_tiled_axis columns_, long steps_,
                                                       long slope_, long lag_, long cell_,
                                                       long work_, int busy_, long wished_steps_,
                                                       long wished_width_) {
  stencil_tiling tiling_ = {{rows_, columns_}, 1, slope_, slope_};
  if (steps_ < 2 || cell_ < 1 || !stencil_can_skew(rows_.first_, rows_.bound_) ||
      !stencil_can_skew(columns_.first_, columns_.bound_))
    return stencil_tiles_of_one_step(tiling_, cell_, lag_, work_);
#ifdef STENCIL_TIME_STEPS
  wished_steps_ = STENCIL_TIME_STEPS;
#endif
  if (!wished_steps_ && stencil_stays_cached(rows_.span_ * columns_.span_, cell_))
    return stencil_tiles_of_one_step(tiling_, cell_, lag_, work_);

  const long length_ = stencil_inner_length(rows_), breadth_ = stencil_inner_length(columns_);
#ifdef STENCIL_STRIPS_ACROSS
  const long across_ =
      stencil_min(STENCIL_STRIPS_ACROSS, stencil_min(stencil_threads(), columns_.span_));
#else
  const long across_ = stencil_strips_across(wished_steps_ ? wished_steps_ : steps_, slope_, cell_,
                                             busy_, length_, breadth_);
#endif
  const long along_ = stencil_threads() / across_;
  tiling_.steps_ = wished_steps_;
  if (!wished_steps_) {
    const long most_ = stencil_steps_in_part(steps_, slope_, cell_, busy_, length_ / along_,
                                             breadth_ / across_, across_ > 1);
    const long blocks_ = (steps_ - 1) / most_ + 1;
    tiling_.steps_ = busy_ && most_ < 4 ? 1 : (steps_ - 1) / blocks_ + 1;
  }
  if (tiling_.steps_ == 1) return stencil_tiles_of_one_step(tiling_, cell_, lag_, work_);
  tiling_.reach_ = slope_ * tiling_.steps_;

  stencil_tiled_axis* const second_ = &tiling_.axes_[1];
  const long whole_ = columns_.span_ + tiling_.reach_;
  stencil_cut_axis(second_, across_, tiling_.reach_);
  const long part_ = second_->strips_ == 1 ? columns_.span_ : second_->span_ / second_->strips_ + 1;
  second_->advance_ = wished_width_
                          ? wished_width_
                          : stencil_skewed_tile(part_, slope_, tiling_.steps_, cell_, busy_);
  // An axis that is taken whole keeps the source's order, and needs no seam between its ends.
  if (second_->strips_ == 1 && second_->advance_ >= whole_) second_->margin_ = 0;
  stencil_cut_axis(&tiling_.axes_[0], along_, tiling_.reach_);
  tiling_.axes_[0].advance_ =
      stencil_time_front(tiling_, stencil_min(second_->advance_, columns_.span_) * cell_, cell_);
  return tiling_;
}

// For stored IR text, which runs the plain loops where a tile would have one step.
#define stencil_tiles_in_time(rows, columns, steps, slope, cell, ...) \
  stencil_time_tiles(rows, columns, steps, slope, slope, cell, 1, __VA_ARGS__)

// For a kernel that is not busy, and has no wishes.
#define STENCIL_TIME_TILES(...) stencil_time_tiles(__VA_ARGS__, 0, 0, 0)

#endif
