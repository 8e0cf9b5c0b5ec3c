// What the OpenMP code that stencilcc writes needs at run time. Valid as C99 and as C++11.
#ifndef STENCIL_RUNTIME_H
#define STENCIL_RUNTIME_H
#pragma GCC system_header

#include "guard.h"
#include "threads.h"

// How many of the `count` elements from `first` on can be stored before `operand` is read again.
#define stencil_until_overwritten(operand, first, count) \
  stencil_up_to(((unsigned long)&(operand) - (unsigned long)&(first)) / sizeof(first), count)

static inline long stencil_up_to(unsigned long position_, long count_) {
  return position_ < (unsigned long)count_ ? (long)position_ + 1 : count_;
}

// Work space

static inline stencil_space stencil_reserve_per_thread(stencil_entry* entry_, long count_,
                                                       unsigned long size_) {
  return stencil_reserve_parts(entry_, count_, size_, (unsigned long)stencil_threads());
}

#define STENCIL_SPACE_PER_THREAD(count, type) \
  stencil_reserve_per_thread(&entry, count, sizeof(type))

// The calling thread's part.
static inline void* stencil_part(stencil_space space_) {
  return space_.start_ + (space_.part_ ? space_.part_ * (unsigned long)stencil_thread() : 0);
}

// Each may use those before it.
// clang-format off
#include "skew.h"
#include "tiles.h"
#include "time_tiles.h"
#include "lines.h"
#include "by_lines.h"
#include "exit.h"
#include "vector_math.h"
// clang-format on

#endif
