// Part of profile.h: the clock, and the one table to which all the translated files of a program
// add.
#ifndef STENCIL_TALLIES_H
#define STENCIL_TALLIES_H
#pragma GCC system_header

#include "runtime.h"

typedef struct {
  long seconds_;
  long nanoseconds_;
} stencil_time;

extern int stencil_clock_gettime(int, stencil_time*) STENCILCC_SYMBOL("clock_gettime");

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

#endif
