// Work space on the host, which lasts until the region is left. Valid as C99 and as C++11.
#ifndef STENCIL_SPACE_H
#define STENCIL_SPACE_H
#pragma GCC system_header

#include "entry.h"

typedef struct {
  char* start_;
  unsigned long part_;  // Bytes from one thread's part to the next; 0 if there is one for all.
} stencil_space;

// glibc returns free memory to the system once there is twice the largest block that it has seen.
// So a call with several blocks would fault all their pages in anew each time, unless it has seen
// one as large as all of them.
static inline void stencil_expect_blocks(const stencil_entry* entry_) {
  static unsigned long most_;
  unsigned long all_ = 0;
  for (void* block_ = entry_->blocks_; block_; block_ = *(void**)block_)
    all_ += ((unsigned long*)block_)[1];
  if (all_ <= __atomic_load_n(&most_, __ATOMIC_RELAXED) || !*(void**)entry_->blocks_) return;
  __atomic_store_n(&most_, all_, __ATOMIC_RELAXED);
  void* volatile whole_ = __builtin_malloc(stencil_min(all_, 31UL << 20));
  __builtin_free(whole_);
}

STENCIL_SMALL static stencil_space stencil_reserve_parts(stencil_entry* entry_, long count_,
                                                         unsigned long size_,
                                                         unsigned long parts_) {
  // A processor prefetches past the end of a row, and on into the next page. So threads would fight
  // over the lines of parts that shared a page, or that had none between them.
  const unsigned long line_ = 64, page_ = 4096, unit_ = parts_ > 1 ? page_ : line_;
  const unsigned long gap_ = parts_ > 1 ? page_ : 0;
  stencil_space space_ = {0, 0};
  unsigned long bytes_ = 0, offset_ = 0;
  void* block_ = 0;
  if (!entry_->ready_) return space_;
  // Arrays that all started alike in their pages would fight over the same lines of the cache.
  for (void* other_ = entry_->blocks_; other_ && parts_ > 1; other_ = *(void**)other_)
    offset_ = (offset_ + 9 * line_) % page_;
  if (!__builtin_mul_overflow((unsigned long)stencil_max(count_, 1), size_, &bytes_) &&
      bytes_ < STENCIL_MAX_INDEX / parts_) {
    bytes_ = (offset_ + bytes_ + unit_ - 1) / unit_ * unit_ + gap_;
    block_ = __builtin_malloc(bytes_ * parts_ + unit_);
  }
  if (!block_) {
    stencil_fail(entry_, "there is no memory for its work space", "", "");
    return space_;
  }
  *(void**)block_ = entry_->blocks_;
  ((unsigned long*)block_)[1] = bytes_ * parts_ + unit_;
  entry_->blocks_ = block_;
  stencil_expect_blocks(entry_);
  space_.start_ = (char*)block_ + (unit_ - (unsigned long)block_ % unit_) + offset_;
  space_.part_ = parts_ > 1 ? bytes_ : 0;
  return space_;
}

static inline stencil_space stencil_reserve(stencil_entry* entry_, long count_,
                                            unsigned long size_) {
  return stencil_reserve_parts(entry_, count_, size_, 1);
}

// That many elements for each of the arrays, as `stencil_space_` and its name.
#define STENCIL_SPACE(count, type, ...) \
  STENCILCC_EACH(STENCIL_SPACE_, (stencil_reserve, count, type), __VA_ARGS__)(void) 0
#define STENCIL_SPACE_(array, reserve, count, type) \
  const stencil_space stencil_space_##array = reserve(&entry, count, sizeof(type));

// The same from a plug-in's storage, which decides how its blocks are aligned.
static inline stencil_space stencil_reserve_from(stencil_entry* entry_, long count_,
                                                 unsigned long size_, unsigned long parts_,
                                                 void* (*allocate_)(unsigned long),
                                                 void (*release_)(void*, unsigned long)) {
  const unsigned long unit_ = parts_ > 1 ? 4096 : 1;
  stencil_space space_ = {0, 0};
  unsigned long bytes_ = 0;
  if (!entry_->ready_) return space_;
  stencil_lease* lease_ = (stencil_lease*)__builtin_malloc(sizeof *lease_);
  if (lease_ && !__builtin_mul_overflow((unsigned long)stencil_max(count_, 1), size_, &bytes_) &&
      bytes_ < STENCIL_MAX_INDEX / parts_) {
    bytes_ = (bytes_ + unit_ - 1) / unit_ * unit_;
    space_.start_ = (char*)allocate_(bytes_ * parts_);
  }
  if (!space_.start_) {
    __builtin_free(lease_);
    stencil_fail(entry_, "there is no memory for its work space", "", "");
    return space_;
  }
  const stencil_lease taken_ = {entry_->leases_, release_, space_.start_, bytes_ * parts_};
  *lease_ = taken_;
  entry_->leases_ = lease_;
  space_.part_ = parts_ > 1 ? bytes_ : 0;
  return space_;
}

#endif
