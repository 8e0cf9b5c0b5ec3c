// The threads of a kernel on the host. Valid as C99 and as C++11.
#ifndef STENCIL_THREADS_H
#define STENCIL_THREADS_H
#pragma GCC system_header

#include "entry.h"

#define STENCIL_MAX_THREADS 4096

#ifdef _OPENMP
extern int stencil_max_threads(void) STENCILCC_SYMBOL("omp_get_max_threads");
extern void stencil_set_max_threads(int) STENCILCC_SYMBOL("omp_set_num_threads");
extern int stencil_thread(void) STENCILCC_SYMBOL("omp_get_thread_num");
extern int stencil_team_size(void) STENCILCC_SYMBOL("omp_get_num_threads");
extern int stencil_active_levels(void) STENCILCC_SYMBOL("omp_get_active_level");
extern int stencil_max_active_levels(void) STENCILCC_SYMBOL("omp_get_max_active_levels");
#define stencil_is_nested_too_deep() (stencil_active_levels() >= stencil_max_active_levels())
#else
static inline int stencil_thread(void) { return 0; }
#endif

// Whether a team that the source started here would have only one.
static inline int stencil_has_one_thread(void) {
#ifdef _OPENMP
  return stencil_max_threads() == 1 || stencil_is_nested_too_deep();
#else
  return 1;
#endif
}

// The size of a team

#ifdef _OPENMP
// Weak, so that all the translated files of a program share it.
extern int stencil_warned_of_threads;
__attribute__((__weak__)) int stencil_warned_of_threads;

// STENCIL_THREADS in the environment, or -1 if it is unset, empty or not a valid count.
STENCIL_SMALL static int stencil_read_wanted_threads(int* cached_) {
  int known_ = 0;
  const char* text_ = stencilcc_getenv("STENCIL_THREADS");
  if (!text_) text_ = "";
  const char* digit_ = text_;
  int count_ = 0;
  for (; *digit_ >= '0' && *digit_ <= '9' && count_ <= STENCIL_MAX_THREADS; ++digit_)
    count_ = count_ * 10 + (*digit_ - '0');
  if (*digit_ || count_ < 1 || count_ > STENCIL_MAX_THREADS) count_ = -1;
  if (!__atomic_compare_exchange_n(cached_, &known_, count_, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return known_;
  if (count_ < 0 && *text_ && !__atomic_exchange_n(&stencil_warned_of_threads, 1, __ATOMIC_RELAXED))
    stencilcc_dprintf(
        2,
        "stencilcc: warning: STENCIL_THREADS=%s is ignored: it must be a whole number "
        "from 1 to %d\n",
        text_, STENCIL_MAX_THREADS);
  return count_;
}

static inline int stencil_wanted_threads(void) {
  static int cached_;
  const int known_ = __atomic_load_n(&cached_, __ATOMIC_RELAXED);
  return known_ ? known_ : stencil_read_wanted_threads(&cached_);
}

// GCC's pool of threads does not survive a fork, and a child that waited for it would hang.
extern int stencil_at_fork(void (*)(void), void (*)(void), void (*)(void))
    STENCILCC_SYMBOL("pthread_atfork");
// From glibc 2.32 on. Without it, any child is taken to have lost threads.
extern char stencil_is_single_threaded STENCILCC_SYMBOL("__libc_single_threaded")
    __attribute__((__weak__));
static int stencil_had_threads_, stencil_has_lost_threads_;

static void stencil_before_fork(void) {
  __atomic_store_n(&stencil_had_threads_,
                   !&stencil_is_single_threaded || !stencil_is_single_threaded, __ATOMIC_RELAXED);
}
static void stencil_in_child(void) { stencil_has_lost_threads_ |= stencil_had_threads_; }
__attribute__((__constructor__)) static void stencil_watch_forks(void) {
  stencil_at_fork(stencil_before_fork, 0, stencil_in_child);
}

// For a target whose processes share a machine.
#ifndef STENCIL_LIMIT_THREADS
#define STENCIL_LIMIT_THREADS(count) (count)
#endif

// The most threads that one of our loops has. Work space and tiles are sized by it.
static inline int stencil_threads(void) {
  const int wanted_ = stencil_wanted_threads();
  if (stencil_has_lost_threads_ || stencil_is_nested_too_deep()) return 1;
  return STENCIL_LIMIT_THREADS(wanted_ > 0 ? wanted_ : stencil_max_threads());
}
#else
static inline int stencil_threads(void) { return 1; }
#endif

// The clause for `omp parallel`.
#define STENCIL_TEAM num_threads(stencil_threads())

// What the source's own call would have set, if the count is positive.
static inline void stencil_set_threads(int count_) {
#ifdef _OPENMP
  if (count_ > 0) stencil_set_max_threads(count_);
#endif
}

// Within a team

static inline int stencil_is_leader(void) { return stencil_thread() == 0; }

// GCC's barrier makes a system call even for a team of one.
static inline void stencil_barrier(void) {
#ifdef _OPENMP
  if (stencil_team_size() == 1) return;
#pragma omp barrier
#endif
}

// Teams that a library or a plug-in starts

// Such a team takes its threads from the pool, so they are given the caller's mode beforehand, and
// get their own back when the block is left.
#define STENCIL_LEND_MODE()                                                               \
  const int stencil_is_lent_ __attribute__((__cleanup__(stencil_end_loan), __unused__)) = \
      stencil_lend_mode(entry.mode_)

static __thread stencil_borrowed_mode stencil_pool_loan_;

static inline int stencil_lend_mode(stencil_mode mode_) {
  int is_lent_ = 0;
#ifdef _OPENMP
  const int most_ = stencil_max(stencil_threads(), stencil_max_threads());
  if (stencil_has_lost_threads_ || stencil_active_levels() > 0) return 0;
#pragma omp parallel num_threads(most_) reduction(| : is_lent_)
#endif
  is_lent_ |= (stencil_pool_loan_ = stencil_borrow_mode(mode_)).is_lent_;
  return is_lent_;
}

static inline void stencil_end_loan(const int* is_lent_) {
  if (!*is_lent_) return;
#ifdef _OPENMP
#pragma omp parallel num_threads(stencil_max(stencil_threads(), stencil_max_threads()))
#endif
  stencil_return_mode(&stencil_pool_loan_);
}

#endif
