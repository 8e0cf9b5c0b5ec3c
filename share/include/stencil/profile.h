// What the output of `stencilcc --profile` needs at run time: it times regions and their nests.
// Valid as C99 and as C++11. Like runtime.h, it includes no system header.
#ifndef STENCIL_PROFILE_H
#define STENCIL_PROFILE_H
#pragma GCC system_header

#include "profile_report.h"
#include "tallies.h"

// One call of a region. It is on the caller's stack.
typedef struct __attribute__((__may_alias__)) {
  const char* kernel_;
  short is_done_;       // The tuned code has run.
  short is_in_sample_;  // Of another region, whose time this is a part of.
  int kind_;
  unsigned long size_;
  const char* file_;
  const char* lines_;
  unsigned long start_;
  stencil_tally* nest_;  // The one that is running,
  unsigned long since_;  // since this time.
} stencil_profile;

static inline stencil_tally* stencil_tally_of(const stencil_profile* profile_, const char* part_) {
  const char* const names_[] = {profile_->file_, profile_->kernel_, profile_->lines_, part_};
  return stencil_find_tally(names_);
}

static inline void stencil_add_call(stencil_tally* tally_, double bytes_, double flops_) {
  if (!tally_) return;
  __atomic_fetch_add(&tally_->totals_.calls_, 1, __ATOMIC_RELAXED);
  stencil_add_amount(&tally_->totals_.bytes_, bytes_);
  stencil_add_amount(&tally_->totals_.flops_, flops_);
}

static inline void stencil_add_time(stencil_tally* tally_, unsigned long nanoseconds_) {
  if (tally_) __atomic_fetch_add(&tally_->totals_.nanoseconds_, nanoseconds_, __ATOMIC_RELAXED);
}

static inline void stencil_start_nest(stencil_profile* profile_, const char* lines_, double bytes_,
                                      double flops_) {
  profile_->nest_ = stencil_tally_of(profile_, lines_);
  stencil_add_call(profile_->nest_, bytes_, flops_);
  profile_->since_ = stencil_now();
}

// For another piece of a nest that was split: only its time is added.
static inline void stencil_resume_nest(stencil_profile* profile_, const char* lines_) {
  profile_->nest_ = stencil_tally_of(profile_, lines_);
  profile_->since_ = stencil_now();
}

// The positions that a part sweeps in one block of steps.
static inline double stencil_work_of_part(stencil_tiling tiling_, long part_) {
  double work_ = 0;
  for (long round_ = 0; round_ < stencil_rounds(tiling_); ++round_) {
    const stencil_tile tile_ = stencil_tile_of(tiling_, round_, part_);
    for (long step_ = 0; step_ < tiling_.steps_ && stencil_fronts(tile_); ++step_) {
      double area_ = 1;
      for (int n_ = 0; n_ < 2; ++n_) {
        const stencil_tiled_axis axis_ = tiling_.axes_[n_];
        const stencil_window window_ = tile_.axes_[n_];
        const long inset_ = (window_.sides_ == 2 ? 1 : window_.taper_) * step_ * tiling_.slope_;
        const long inside_ = stencil_max(stencil_min(window_.high_ - inset_, axis_.bound_) -
                                             stencil_max(window_.low_ + inset_, axis_.first_),
                                         0);
        area_ *= (double)(window_.sides_ == 2 ? axis_.bound_ - axis_.first_ - inside_ : inside_);
      }
      work_ += area_;
    }
  }
  return work_;
}

// For the nest that is running. No thread has more than one part.
static inline void stencil_note_tiles(stencil_profile* profile_, stencil_tiling tiling_) {
  if (!profile_->nest_ || tiling_.steps_ < 2) return;
  double all_ = 0, most_ = 0;
  for (long part_ = 0; part_ < stencil_parts(tiling_); ++part_) {
    const double own_ = stencil_work_of_part(tiling_, part_);
    all_ += own_;
    if (own_ > most_) most_ = own_;
  }
  stencil_plan* plan_ = &profile_->nest_->totals_.plan_;
  const long threads_ = stencil_max(stencil_team_size(), stencil_threads());
  __atomic_store_n(&plan_->steps_, tiling_.steps_, __ATOMIC_RELAXED);
  __atomic_store_n(&plan_->threads_, threads_, __ATOMIC_RELAXED);
  __atomic_store_n(&plan_->busiest_, (long)(100 * most_ * (double)threads_ / all_ + 0.5),
                   __ATOMIC_RELAXED);
  profile_->since_ = stencil_now();
}

static inline void stencil_stop_nest(const stencil_profile* profile_) {
  stencil_add_time(profile_->nest_, stencil_now() - profile_->since_);
}

// Follows the entry checks, and has some calls run the original code, to time it: every other one
// at first, and then one in eight. No pattern in the choice can meet one in the calls' sizes.
static inline void stencil_take_turn(stencil_profile* profile_, stencil_entry* entry_,
                                     double size_) {
  stencil_tally* whole_ = stencil_tally_of(profile_, STENCIL_WHOLE_REGION);
  if (!whole_ || stencil_profile_file()) return;
  const unsigned long turn_ = __atomic_fetch_add(&whole_->totals_.turns_, 1, __ATOMIC_RELAXED);
  const unsigned long mixed_ = turn_ * 0x9e3779b97f4a7c15UL;
  const int samples_ =
      turn_ < 8 ? turn_ % 2 == 1 : (mixed_ ^ mixed_ >> 29) * 0xbf58476d1ce4e5b9UL >> 61 == 0;
  profile_->kind_ = samples_ ? stencil_sample : turn_ ? stencil_later_call : stencil_first_call;
  profile_->size_ = size_ >= 1 && size_ < (double)STENCIL_MAX_INDEX ? (unsigned long)size_ : 1;
  stencil_is_sampling = samples_;
  stencil_original_if(entry_, samples_);
}
#define STENCIL_TAKE_TURN(profile, ...) \
  if (entry.ready_) stencil_take_turn(profile, &entry, __VA_ARGS__)

static inline void stencil_end_profile(stencilcc_watch* watch_) {
  const stencil_profile* profile_ = (const stencil_profile*)watch_->state_;
  const unsigned long elapsed_ = stencil_now() - profile_->start_;
  const char* const parts_[] = {STENCIL_WHOLE_REGION, STENCIL_ORIGINAL_CODE};
  if (profile_->is_in_sample_) return;
  const int kind_ =
      profile_->is_done_ || profile_->kind_ == stencil_sample ? profile_->kind_ : stencil_unsorted;
  if (kind_ == stencil_sample) stencil_is_sampling = 0;
  for (int part_ = 0; part_ < (profile_->is_done_ ? 1 : 2); ++part_) {
    stencil_tally* tally_ = stencil_tally_of(profile_, parts_[part_]);
    stencil_add_call(tally_, STENCIL_UNKNOWN_WORK, STENCIL_UNKNOWN_WORK);
    stencil_add_time(tally_, elapsed_);
    if (!tally_ || part_ > 0) continue;
    __atomic_fetch_add(&tally_->totals_.timings_[kind_].nanoseconds_, elapsed_, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally_->totals_.timings_[kind_].size_, profile_->size_, __ATOMIC_RELAXED);
  }
}

// The region's time ends when its site is left, however the original code leaves it.
#define STENCIL_PROFILE(name, watch, file, lines) \
  stencil_profile* const name = stencil_start_profile(watch, &entry, file, lines)

static inline stencil_profile* stencil_start_profile(stencilcc_watch* watch_, stencil_entry* entry_,
                                                     const char* file_, const char* lines_) {
  const stencil_profile profile_ = {entry_->kernel_,
                                    0,
                                    (short)stencil_is_sampling,
                                    stencil_unsorted,
                                    0,
                                    file_,
                                    lines_,
                                    stencil_now(),
                                    0,
                                    0};
  stencil_original_if(entry_, stencil_is_sampling);
  watch_->end_ = stencil_end_profile;
  __builtin_memcpy(watch_->state_, &profile_, sizeof profile_);
  return (stencil_profile*)watch_->state_;
}

static inline void stencil_finish_profile(stencil_profile* profile_) { profile_->is_done_ = 1; }

#endif
