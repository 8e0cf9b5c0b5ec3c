// What the OpenMP code that stencilcc writes needs at run time. Valid as C99 and as C++11.
#ifndef STENCIL_RUNTIME_H
#define STENCIL_RUNTIME_H
#pragma GCC system_header

#include "space.h"

#ifdef __clang__
// `omp simd` is a permission. A loop that Clang cannot vectorise is no fault of the user's.
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#define STENCIL_MAX_THREADS 4096

#ifdef _OPENMP
extern int stencil_max_threads(void) STENCIL_SYMBOL("omp_get_max_threads");
extern int stencil_thread(void) STENCIL_SYMBOL("omp_get_thread_num");
extern int stencil_team_size(void) STENCIL_SYMBOL("omp_get_num_threads");
extern int stencil_active_levels(void) STENCIL_SYMBOL("omp_get_active_level");
extern int stencil_max_active_levels(void) STENCIL_SYMBOL("omp_get_max_active_levels");
#else
static inline int stencil_thread(void) { return 0; }
#endif

// How many of the `count` elements from `first` on can be stored before `operand` is read again.
#define stencil_until_overwritten(operand, first, count) \
  stencil_up_to(((unsigned long)&(operand) - (unsigned long)&(first)) / sizeof(first), count)

static inline long stencil_up_to(unsigned long position_, long count_) {
  return position_ < (unsigned long)count_ ? (long)position_ + 1 : count_;
}

// The size of a team

#ifdef _OPENMP
// Weak, so that all the translated files of a program share it.
extern int stencil_warned_of_threads;
__attribute__((__weak__)) int stencil_warned_of_threads;

// STENCIL_THREADS in the environment, or -1 if it is unset, empty or not a valid count.
static inline int stencil_wanted_threads(void) {
  static int cached_;
  int known_ = __atomic_load_n(&cached_, __ATOMIC_RELAXED);
  if (known_) return known_;
  const char* text_ = stencil_getenv("STENCIL_THREADS");
  if (!text_) text_ = "";
  const char* digit_ = text_;
  int count_ = 0;
  for (; *digit_ >= '0' && *digit_ <= '9' && count_ <= STENCIL_MAX_THREADS; ++digit_)
    count_ = count_ * 10 + (*digit_ - '0');
  if (*digit_ || count_ < 1 || count_ > STENCIL_MAX_THREADS) count_ = -1;
  if (!__atomic_compare_exchange_n(&cached_, &known_, count_, 0, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED))
    return known_;
  if (count_ < 0 && *text_ && !__atomic_exchange_n(&stencil_warned_of_threads, 1, __ATOMIC_RELAXED))
    stencil_dprintf(2,
                    "stencilcc: warning: STENCIL_THREADS=%s is ignored: it must be a whole number "
                    "from 1 to %d\n",
                    text_, STENCIL_MAX_THREADS);
  return count_;
}

// The most threads that one of our loops has. Work space and tiles are sized by it.
static inline int stencil_threads(void) {
  const int wanted_ = stencil_wanted_threads();
  if (stencil_active_levels() >= stencil_max_active_levels()) return 1;
  return wanted_ > 0 ? wanted_ : stencil_max_threads();
}
#else
static inline int stencil_threads(void) { return 1; }
#endif

// Within a team

static inline int stencil_is_leader(void) { return stencil_thread() == 0; }

// GCC's barrier makes a system call even for a team of one.
static inline void stencil_barrier(void) {
#ifdef _OPENMP
  if (stencil_team_size() == 1) return;
#pragma omp barrier
#endif
}

// Work space

static inline stencil_space stencil_reserve_per_thread(stencil_entry* entry_, long count_,
                                                       unsigned long size_) {
  return stencil_reserve_parts(entry_, count_, size_, (unsigned long)stencil_threads());
}

// The calling thread's part.
static inline void* stencil_part(stencil_space space_) {
  return space_.start_ + (space_.part_ ? space_.part_ * (unsigned long)stencil_thread() : 0);
}

// Each may use those before it.
// clang-format off
#include "rows.h"
#include "tiles.h"
#include "lines.h"
#include "vector_math.h"
// clang-format on

#endif
