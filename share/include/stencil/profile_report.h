// Part of profile.h: what is printed, or added to a file, when the program ends.
#ifndef STENCIL_PROFILE_REPORT_H
#define STENCIL_PROFILE_REPORT_H
#pragma GCC system_header

#include "tallies.h"

extern void* stencil_fopen(const char*, const char*) STENCILCC_SYMBOL("fopen");
extern long stencil_ftell(void*) STENCILCC_SYMBOL("ftell");
extern int stencil_fileno(void*) STENCILCC_SYMBOL("fileno");
extern int stencil_fclose(void*) STENCILCC_SYMBOL("fclose");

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
