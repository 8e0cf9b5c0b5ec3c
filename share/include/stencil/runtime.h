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

#define STENCIL_SPACE_PER_THREAD(count, type, ...) \
  STENCILCC_EACH(STENCIL_SPACE_, (stencil_reserve_per_thread, count, type), __VA_ARGS__)(void) 0

// The calling thread's part.
static inline void* stencil_part(stencil_space space_) {
  return space_.start_ + (space_.part_ ? space_.part_ * (unsigned long)stencil_thread() : 0);
}

// Declares each of the arrays, as that part of its space.
#define STENCIL_PARTS(type, ...) STENCILCC_EACH(STENCIL_PART_, (type), __VA_ARGS__)(void) 0
#define STENCIL_PART_(array, type) type* array = (type*)stencil_part(stencil_space_##array);

// Each may use those before it.
// clang-format off
#include "skew.h"
#include "tiles.h"
#include "time_tiles.h"
#include "lines.h"
#include "by_lines.h"
#include "index_tables.h"
#include "exit.h"
#include "vector_math.h"
// clang-format on

#endif
