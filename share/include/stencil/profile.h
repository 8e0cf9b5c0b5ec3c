// What the output of `stencilcc --profile` needs at run time. Valid as C99 and as C++11.
//
// All the translated files of a program add to one table, which is reported at exit. Like
// runtime.h, it includes no system header.
#ifndef STENCIL_PROFILE_H
#define STENCIL_PROFILE_H
#pragma GCC system_header

#include "runtime.h"

typedef struct {
  long seconds_;
  long nanoseconds_;
} stencil_time;

extern int stencil_clock_gettime(int, stencil_time*) STENCILCC_SYMBOL("clock_gettime");
extern void* stencil_fopen(const char*, const char*) STENCILCC_SYMBOL("fopen");
extern long stencil_ftell(void*) STENCILCC_SYMBOL("ftell");
extern int stencil_fileno(void*) STENCILCC_SYMBOL("fileno");
extern int stencil_fclose(void*) STENCILCC_SYMBOL("fclose");

#if defined(__linux__)
#define STENCIL_MONOTONIC_CLOCK 1
#elif defined(__APPLE__)
#define STENCIL_MONOTONIC_CLOCK 6
#else
#define STENCIL_MONOTONIC_CLOCK 0  // The wall clock, whose number is the same everywhere.
#endif

static inline unsigned long stencil_now(void) {
  stencil_time time_ = {0, 0};
  stencil_clock_gettime(STENCIL_MONOTONIC_CLOCK, &time_);
  return (unsigned long)time_.seconds_ * 1000000000 + (unsigned long)time_.nanoseconds_;
}

// The table

// A row's name is its file, kernel, region and part. A region is named by its lines. So is a part,
// unless it is the whole region or its original code.
enum { stencil_by_file, stencil_by_kernel, stencil_by_region, stencil_by_part, stencil_by_all };
#define STENCIL_WHOLE_REGION "all"
#define STENCIL_ORIGINAL_CODE "original"
#define STENCIL_UNKNOWN_WORK (-1.0)

typedef struct {
  unsigned long sum_;
  int unknown_;
} stencil_amount;

// The tiles in time of a nest's last call.
typedef struct {
  long steps_, threads_;
  long busiest_;  // The greatest share of the work, in hundredths of the mean.
} stencil_plan;

// Some of a region's calls, whose sizes add up to `size_`.
typedef struct {
  unsigned long nanoseconds_, size_;
} stencil_timing;

// The first tuned call also starts the threads. A sample runs the original code in its place.
enum {
  stencil_unsorted,
  stencil_first_call,
  stencil_later_call,
  stencil_sample,
  stencil_call_kinds
};

typedef struct {
  unsigned long calls_;
  unsigned long nanoseconds_;
  stencil_amount bytes_;
  stencil_amount flops_;
  stencil_plan plan_;
  unsigned long turns_;  // The calls that passed the entry checks.
  stencil_timing timings_[stencil_call_kinds];
} stencil_totals;

// Copies of its names follow it in the same block, since a library may be unloaded.
typedef struct stencil_tally {
  struct stencil_tally* next_;
  const char* names_[stencil_by_all];
  stencil_totals totals_;
} stencil_tally;

// A hash table whose lists only grow at their heads, so that it needs no lock.
#define STENCIL_TALLY_LISTS 256
extern stencil_tally* stencil_tallies[STENCIL_TALLY_LISTS];
__attribute__((__weak__, __visibility__("default")))
stencil_tally* stencil_tallies[STENCIL_TALLY_LISTS];

static inline stencil_tally* stencil_new_tally(const char* const* names_) {
  unsigned long bytes_ = sizeof(stencil_tally);
  for (int by_ = 0; by_ < stencil_by_all; ++by_) bytes_ += __builtin_strlen(names_[by_]) + 1;
  stencil_tally* tally_ = (stencil_tally*)__builtin_calloc(1, bytes_);
  if (!tally_) return 0;
  char* text_ = (char*)(tally_ + 1);
  for (int by_ = 0; by_ < stencil_by_all; ++by_) {
    tally_->names_[by_] = __builtin_strcpy(text_, names_[by_]);
    text_ += __builtin_strlen(text_) + 1;
  }
  return tally_;
}

static inline int stencil_has_names(const stencil_tally* tally_, const char* const* names_) {
  for (int by_ = stencil_by_all; by_-- > 0;)
    if (__builtin_strcmp(tally_->names_[by_], names_[by_]) != 0) return 0;
  return 1;
}

// Null if there is no memory for a new one.
static inline stencil_tally* stencil_find_tally(const char* const* names_) {
  unsigned hash_ = 0;
  for (int by_ = stencil_by_region; by_ < stencil_by_all; ++by_)
    for (const char* at_ = names_[by_]; *at_; ++at_)
      hash_ = (hash_ * 31 + (unsigned char)*at_) % STENCIL_TALLY_LISTS;
  stencil_tally* head_ = __atomic_load_n(&stencil_tallies[hash_], __ATOMIC_ACQUIRE);
  for (;;) {
    for (stencil_tally* old_ = head_; old_; old_ = old_->next_)
      if (stencil_has_names(old_, names_)) return old_;
    stencil_tally* tally_ = stencil_new_tally(names_);
    if (!tally_) return 0;
    tally_->next_ = head_;
    if (__atomic_compare_exchange_n(&stencil_tallies[hash_], &head_, tally_, 0, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      return tally_;
    __builtin_free(tally_);
  }
}

static inline void stencil_add_amount(stencil_amount* amount_, double more_) {
  if (more_ < 0 || more_ > (double)STENCIL_MAX_INDEX)
    __atomic_store_n(&amount_->unknown_, 1, __ATOMIC_RELAXED);
  else
    __atomic_fetch_add(&amount_->sum_, (unsigned long)(more_ + 0.5), __ATOMIC_RELAXED);
}

// Measuring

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

// The program's start, and whether this thread is running a sample.
extern unsigned long stencil_program_start;
extern __thread int stencil_is_sampling;
__attribute__((__weak__, __visibility__("default"))) unsigned long stencil_program_start;
__attribute__((__weak__, __visibility__("default"))) __thread int stencil_is_sampling;
__attribute__((__constructor__)) static void stencil_note_start(void) {
  if (!stencil_program_start) stencil_program_start = stencil_now();
}

static inline const char* stencil_profile_file(void) {
  const char* path_ = stencilcc_getenv("STENCIL_PROFILE_FILE");
  return path_ && *path_ ? path_ : 0;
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

// Reporting

typedef struct stencil_finding {
  struct stencil_finding* next_;
  const char* const* names_;
  stencil_totals totals_;
} stencil_finding;

static inline int stencil_is_whole(const stencil_finding* finding_) {
  return __builtin_strcmp(finding_->names_[stencil_by_part], STENCIL_WHOLE_REGION) == 0;
}

// The whole comes first, then lines by their numbers, then the original code.
static inline long stencil_rank_of_lines(const char* lines_) {
  if (__builtin_strcmp(lines_, STENCIL_ORIGINAL_CODE) == 0) return __LONG_MAX__;
  long first_ = 0;
  for (; *lines_ >= '0' && *lines_ <= '9'; ++lines_) first_ = first_ * 10 + (*lines_ - '0');
  return first_;
}

static inline int stencil_comes_before(const char* const* one_, const char* const* other_) {
  const int keys_[] = {stencil_by_file, stencil_by_region, stencil_by_kernel, stencil_by_part};
  for (int key_ = 0; key_ < stencil_by_all; ++key_) {
    const int by_ = keys_[key_];
    long order_ = by_ < stencil_by_region
                      ? 0
                      : stencil_rank_of_lines(one_[by_]) - stencil_rank_of_lines(other_[by_]);
    if (!order_) order_ = __builtin_strcmp(one_[by_], other_[by_]);
    if (order_) return order_ < 0;
  }
  return 0;
}

static inline stencil_amount stencil_take_amount(stencil_amount* amount_) {
  const stencil_amount taken_ = {__atomic_exchange_n(&amount_->sum_, 0, __ATOMIC_RELAXED),
                                 __atomic_exchange_n(&amount_->unknown_, 0, __ATOMIC_RELAXED)};
  return taken_;
}

// Moves the totals to a sorted list. Other threads may still be adding to them.
static inline stencil_finding* stencil_take_findings(void) {
  stencil_finding* findings_ = 0;
  for (int list_ = 0; list_ < STENCIL_TALLY_LISTS; ++list_) {
    for (stencil_tally* tally_ = __atomic_load_n(&stencil_tallies[list_], __ATOMIC_ACQUIRE); tally_;
         tally_ = tally_->next_) {
      stencil_totals* live_ = &tally_->totals_;
      stencil_totals taken_ = {__atomic_exchange_n(&live_->calls_, 0, __ATOMIC_RELAXED),
                               __atomic_exchange_n(&live_->nanoseconds_, 0, __ATOMIC_RELAXED),
                               stencil_take_amount(&live_->bytes_),
                               stencil_take_amount(&live_->flops_),
                               {__atomic_load_n(&live_->plan_.steps_, __ATOMIC_RELAXED),
                                __atomic_load_n(&live_->plan_.threads_, __ATOMIC_RELAXED),
                                __atomic_load_n(&live_->plan_.busiest_, __ATOMIC_RELAXED)},
                               0,
                               {{0, 0}}};
      for (int kind_ = 0; kind_ < stencil_call_kinds; ++kind_) {
        stencil_timing* timing_ = &live_->timings_[kind_];
        taken_.timings_[kind_].nanoseconds_ =
            __atomic_exchange_n(&timing_->nanoseconds_, 0, __ATOMIC_RELAXED);
        taken_.timings_[kind_].size_ = __atomic_exchange_n(&timing_->size_, 0, __ATOMIC_RELAXED);
      }
      if (!taken_.calls_ && !taken_.nanoseconds_) continue;
      stencil_finding* finding_ = (stencil_finding*)__builtin_malloc(sizeof(stencil_finding));
      if (!finding_) continue;
      stencil_finding** place_ = &findings_;
      while (*place_ && stencil_comes_before((*place_)->names_, tally_->names_))
        place_ = &(*place_)->next_;
      const stencil_finding filled_ = {*place_, tally_->names_, taken_};
      *finding_ = filled_;
      *place_ = finding_;
    }
  }
  return findings_;
}

typedef struct {
  char text_[32];
} stencil_cell;

static inline stencil_cell stencil_count_cell(stencil_amount amount_) {
  stencil_cell cell_ = {"-"};
  if (!amount_.unknown_) __builtin_snprintf(cell_.text_, sizeof cell_.text_, "%lu", amount_.sum_);
  return cell_;
}

static inline stencil_cell stencil_rate_cell(stencil_amount amount_, const stencil_totals* of_) {
  stencil_cell cell_ = {"-"};
  if (!amount_.unknown_ && of_->calls_ && of_->nanoseconds_)
    __builtin_snprintf(cell_.text_, sizeof cell_.text_, "%.2f",
                       (double)amount_.sum_ / (double)of_->nanoseconds_);
  return cell_;
}

// Each line is written in one piece, so that those of several ranks do not mix.
static inline void stencil_print_table(const stencil_finding* findings_) {
  double whole_ = 0;
  for (const stencil_finding* at_ = findings_; at_; at_ = at_->next_)
    if (stencil_is_whole(at_)) whole_ += (double)at_->totals_.nanoseconds_;
  stencilcc_dprintf(2, "stencilcc: profile\n%10s %11s %7s %9s %9s  %s\n", "Calls", "Seconds",
                    "Share", "GB/s", "GFLOP/s", "Place");
  for (const stencil_finding* at_ = findings_; at_; at_ = at_->next_) {
    const stencil_totals* totals_ = &at_->totals_;
    const char* const* names_ = at_->names_;
    const double seconds_ = (double)totals_->nanoseconds_ / 1e9;
    const double share_ = whole_ > 0 ? 100 * (double)totals_->nanoseconds_ / whole_ : 0;
    if (stencil_is_whole(at_)) {
      stencilcc_dprintf(2, "%10lu %11.6f %6.1f%% %19s  %s, %s:%s\n", totals_->calls_, seconds_,
                        share_, "", names_[stencil_by_kernel], names_[stencil_by_file],
                        names_[stencil_by_region]);
      continue;
    }
    const stencil_cell bytes_ = stencil_rate_cell(totals_->bytes_, totals_);
    const stencil_cell flops_ = stencil_rate_cell(totals_->flops_, totals_);
    const char* part_ = names_[stencil_by_part];
    const int original_ = __builtin_strcmp(part_, STENCIL_ORIGINAL_CODE) == 0;
    stencilcc_dprintf(2, "%10lu %11.6f %6.1f%% %9s %9s    %s%s%s\n", totals_->calls_, seconds_,
                      share_, bytes_.text_, flops_.text_,
                      original_ ? "its original code" : names_[stencil_by_file],
                      original_ ? "" : ":", original_ ? "" : part_);
    const stencil_plan plan_ = totals_->plan_;
    if (plan_.steps_)
      stencilcc_dprintf(
          2, "%56s%ld steps a tile; the busiest of %ld threads has %ld.%02ld times the mean work\n",
          "", plan_.steps_, plan_.threads_, plan_.busiest_ / 100, plan_.busiest_ % 100);
  }
}

// The times that calls would take if all ran the tuned code, or all the original.
typedef struct {
  double tuned_, original_;
  double samples_;  // What the samples added to the run.
  int is_known_;
} stencil_outcome;

static inline void stencil_add_outcome(stencil_outcome* sum_, const stencil_timing* timings_) {
  const stencil_timing first_ = timings_[stencil_first_call], later_ = timings_[stencil_later_call],
                       sample_ = timings_[stencil_sample], tuned_ = later_.size_ ? later_ : first_;
  const double size_ = (double)first_.size_ + (double)later_.size_ + (double)sample_.size_;
  const double rest_ = (double)timings_[stencil_unsorted].nanoseconds_;
  const double rate_ = tuned_.size_ ? (double)tuned_.nanoseconds_ / (double)tuned_.size_ : 0;
  sum_->tuned_ += rest_ + rate_ * size_;
  sum_->original_ +=
      rest_ +
      size_ * (sample_.size_ ? (double)sample_.nanoseconds_ / (double)sample_.size_ : rate_);
  sum_->samples_ += (double)sample_.nanoseconds_ - rate_ * (double)sample_.size_;
  sum_->is_known_ |= sample_.size_ != 0;
}

static inline void stencil_print_speed_ups(const stencil_finding* findings_) {
  stencil_outcome all_ = {0, 0, 0, 0}, own_ = all_;
  const stencil_outcome none_ = all_;
  for (const stencil_finding* at_ = findings_; at_; at_ = at_->next_)
    stencil_add_outcome(&all_, at_->totals_.timings_);
  const double run_ =
      stencil_max((double)(stencil_now() - stencil_program_start) - all_.samples_, all_.tuned_);
  stencilcc_dprintf(2, "\n%10s %11s  %s\n", "Speed-up", "Of the run", "Kernel");
  for (const stencil_finding* at_ = findings_; at_; at_ = at_->next_) {
    stencil_add_outcome(&own_, at_->totals_.timings_);
    const char* const* names_ = at_->names_;
    if (at_->next_ &&
        __builtin_strcmp(at_->next_->names_[stencil_by_file], names_[stencil_by_file]) == 0 &&
        __builtin_strcmp(at_->next_->names_[stencil_by_kernel], names_[stencil_by_kernel]) == 0)
      continue;
    stencil_cell gain_ = {"-"};
    if (own_.is_known_)
      __builtin_snprintf(gain_.text_, sizeof gain_.text_, "%.2fx", own_.original_ / own_.tuned_);
    stencilcc_dprintf(2, "%10s %10.1f%%  %s, %s\n", gain_.text_, 100 * own_.tuned_ / run_,
                      names_[stencil_by_kernel], names_[stencil_by_file]);
    own_ = none_;
  }
  if (all_.is_known_)
    stencilcc_dprintf(2, "%9.2fx %10.1f%%  the whole run\n",
                      1 + (all_.original_ - all_.tuned_) / run_, 100.0);
  else
    stencilcc_dprintf(2,
                      "No tuned code ran twice. To time the original code, run again with "
                      "STENCIL_ORIGINAL=all.\n");
}

// The numbers are integers, which no locale changes. Returns whether all was written.
static inline int stencil_append_rows(const char* path_, const stencil_finding* findings_) {
  void* file_ = stencil_fopen(path_, "a");
  if (!file_) return 0;
  const int to_ = stencil_fileno(file_);
  int written_ =
      stencil_ftell(file_) > 0 ||
      stencilcc_dprintf(to_, "file\tkernel\tregion\tpart\tcalls\tnanoseconds\tbytes\tflops\n") > 0;
  for (const stencil_finding* at_ = findings_; at_ && written_; at_ = at_->next_) {
    const stencil_cell bytes_ = stencil_count_cell(at_->totals_.bytes_);
    const stencil_cell flops_ = stencil_count_cell(at_->totals_.flops_);
    written_ =
        stencilcc_dprintf(to_, "%s\t%s\t%s\t%s\t%lu\t%lu\t%s\t%s\n", at_->names_[stencil_by_file],
                          at_->names_[stencil_by_kernel], at_->names_[stencil_by_region],
                          at_->names_[stencil_by_part], at_->totals_.calls_,
                          at_->totals_.nanoseconds_, bytes_.text_, flops_.text_) > 0;
  }
  return stencil_fclose(file_) == 0 && written_;
}

// Each translated file has one of these. The first to run leaves nothing for the others.
__attribute__((__destructor__)) static void stencil_report_profile(void) {
  stencil_finding* findings_ = stencil_take_findings();
  if (!findings_) return;
  const char* path_ = stencil_profile_file();
  if (!path_) {
    stencil_print_table(findings_);
    stencil_print_speed_ups(findings_);
  } else if (!stencil_append_rows(path_, findings_)) {
    stencilcc_dprintf(2, "stencilcc: warning: STENCIL_PROFILE_FILE=%s cannot be written\n", path_);
    stencil_print_table(findings_);
  }
  while (findings_) {
    stencil_finding* next_ = findings_->next_;
    __builtin_free(findings_);
    findings_ = next_;
  }
}

#endif
