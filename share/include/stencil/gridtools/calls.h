// What a region's code on the host calls. Valid as C99 and as C++11.
#ifndef STENCIL_GRIDTOOLS_CALLS_H
#define STENCIL_GRIDTOOLS_CALLS_H
#pragma GCC system_header

#include "../space.h"

enum { stencil_for_host = 1, stencil_for_stages = 2 };

// What depends on the backend. STENCIL_MEMORY names the one for this file.
typedef struct stencil_memory {
  int (*reach_)(const void*);  // Who can use this address.
  void* (*allocate_)(unsigned long);
  void (*release_)(void*, unsigned long);
  double (*level_size_)(long, long);  // Of a temporary over so many points along i and j.
  long most_rows_, most_levels_;
} stencil_memory;

// Sizes

#define STENCIL_DOMAIN_FITS(ni, nj, nk) stencil_domain_fits(&STENCIL_MEMORY, ni, nj, nk)
#define STENCIL_TEMPORARIES_FIT(ni, nj, nk) stencil_temporaries_fit(&STENCIL_MEMORY, ni, nj, nk)

static inline int stencil_domain_fits(const stencil_memory* memory_, long ni_, long nj_, long nk_) {
  const long most_ = __INT_MAX__ - (2 << 20);
  return ni_ <= 0 || nj_ <= 0 || nk_ <= 0 ||
         (ni_ <= most_ && nj_ <= stencil_min(most_, memory_->most_rows_) &&
          nk_ <= stencil_min(most_, memory_->most_levels_));
}

static inline int stencil_temporaries_fit(const stencil_memory* memory_, long ni_, long nj_,
                                          long nk_) {
  return stencil_domain_fits(memory_, ni_, nj_, nk_) &&
         (ni_ <= 0 || nj_ <= 0 || nk_ <= 0 ||
          memory_->level_size_(ni_, nj_) * (double)(nk_ + 6) <= __INT_MAX__);
}

// Who can reach the user's arrays

// If the backend cannot, the original code runs. If that cannot, the program stops.
#define STENCIL_FOR_STAGES(...) STENCIL_REACH_(stencil_for_stages, __VA_ARGS__)
#define STENCIL_FOR_HOST(...) STENCIL_REACH_(stencil_for_host, __VA_ARGS__)
#define STENCIL_REACH_(user, entry, ...)                                               \
  do {                                                                                 \
    const void* const stencil_pointers_[] = {__VA_ARGS__};                             \
    stencil_check_reach(&STENCIL_MEMORY, user, entry, #__VA_ARGS__, stencil_pointers_, \
                        sizeof stencil_pointers_ / sizeof(void*));                     \
  } while (0)

static inline void stencil_check_reach(const stencil_memory* memory_, int user_,
                                       stencil_entry* entry_, const char* names_,
                                       const void* const* pointers_, unsigned long count_) {
  for (unsigned long index_ = 0; index_ < count_; ++index_) {
    if (!pointers_[index_] || (memory_->reach_(pointers_[index_]) & user_)) continue;
    if (user_ == stencil_for_stages) {
      stencil_fail(entry_, "the GPU cannot reach all of ", names_, "; use cudaMallocManaged");
      return;
    }
    stencilcc_dprintf(
        2,
        "stencilcc: error: %s must run code on the host, which cannot reach all of %s; "
        "use cudaMallocManaged\n",
        entry_->kernel_, names_);
    __builtin_abort();
  }
}

// The host's own code uses an array, as boundary.h lists.
#define stencil_host_uses(kernel, name, array, use, line) \
  stencil_expect_on_host(&STENCIL_MEMORY, kernel, name, array)
static inline int stencil_expect_on_host(const stencil_memory* memory_, const char* kernel_,
                                         const char* name_, const void* array_) {
  stencil_entry entry_ = stencil_enter(kernel_, 0);
  stencil_check_reach(memory_, stencil_for_host, &entry_, name_, &array_, 1);
  return 1;
}

// Work space, which both the host and the backend can reach

#define STENCIL_RESERVE(count, type)                                             \
  stencil_reserve_from(&entry, count, sizeof(type), 1, STENCIL_MEMORY.allocate_, \
                       STENCIL_MEMORY.release_)                                  \
      .start_

#endif
