// What the C entry points that --bindings writes check before they call a kernel. It comes after
// the user's macros, so its own names have our prefix or end in `_`.
#ifndef STENCIL_BINDINGS_H
#define STENCIL_BINDINGS_H
#pragma GCC system_header

#include "array.h"
#include "device.h"
#include "entry.h"

#ifdef __cplusplus
#include <exception>
#include <new>
#define STENCIL_EXPORT extern "C" __attribute__((__visibility__("default")))
#else
#define STENCIL_EXPORT __attribute__((__visibility__("default")))
#endif

#define STENCIL_INIT_AND_EXIT(init_, exit_)                               \
  STENCIL_EXPORT stencil_status init_(stencil_state** state_) {           \
    *state_ = (stencil_state*)__builtin_calloc(1, sizeof(stencil_state)); \
    return *state_ ? STENCIL_OK : STENCIL_NO_MEMORY;                      \
  }                                                                       \
  STENCIL_EXPORT void exit_(stencil_state* state_) { __builtin_free(state_); }

typedef struct stencil_bound_call {
  stencil_state* state_;
  const char* kernel_;
  stencil_status status_;
  // The array that is being checked.
  const char* name_;
  const stencil_array* array_;
  long count_;
  int is_dense_;
} stencil_bound_call;

static inline stencil_bound_call stencil_begin_call(stencil_state* state_, const char* kernel_) {
  const stencil_bound_call call_ = {state_, kernel_, STENCIL_OK, "", 0, 0, 0};
  if (state_) state_->message[0] = 0;
  return call_;
}

// Only the first fault is kept.
__attribute__((__format__(__printf__, 3, 4))) static inline void stencil_refuse(
    stencil_bound_call* call_, stencil_status status_, const char* format_, ...) {
  if (call_->status_) return;
  call_->status_ = status_;
  if (!call_->state_) return;
  char* text_ = call_->state_->message;
  const int used_ = __builtin_snprintf(text_, 80, "%.76s: ", call_->kernel_);
  __builtin_va_list rest_;
  __builtin_va_start(rest_, format_);
  __builtin_vsnprintf(text_ + used_, sizeof call_->state_->message - used_, format_, rest_);
  __builtin_va_end(rest_);
}

static inline const char* stencil_type_name(int type_) {
  static const char* const names_[] = {"another type", "bool",      "int8",       "int16",
                                       "int32",        "int64",     "uint8",      "uint16",
                                       "uint32",       "uint64",    "float32",    "float64",
                                       "longdouble",   "complex64", "complex128", "clongdouble"};
  return names_[type_ < 0 || type_ > STENCIL_CLONGDOUBLE ? 0 : type_];
}

static inline long stencil_type_bytes(int type_) {
  static const char bytes_[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 16, 8, 16, 32};
  return bytes_[type_];
}

static inline void* stencil_address_of(const stencil_array* array_) {
  return array_ ? array_->address : 0;
}

// Negative if the shape is impossible.
static inline long stencil_count_of(const stencil_array* array_) {
  long count_ = array_ ? 1 : 0;
  for (int axis_ = 0; array_ && axis_ < array_->rank; ++axis_)
    if (array_->shape[axis_] < 0 || __builtin_mul_overflow(count_, array_->shape[axis_], &count_))
      return -1;
  return count_;
}

// In bytes.
static inline long stencil_dense_stride(const stencil_array* array_, int axis_) {
  unsigned long stride_ = stencil_type_bytes(array_->type);
  while (++axis_ < array_->rank) stride_ *= array_->shape[axis_];
  return (long)stride_;
}

static inline long stencil_stride_of(const stencil_array* array_, int axis_) {
  return array_->flags & STENCIL_CONTIGUOUS ? stencil_dense_stride(array_, axis_)
                                            : array_->strides[axis_];
}

// Makes this the array that is being checked. Null is an array with no elements.
static inline void stencil_select(stencil_bound_call* call_, const char* name_,
                                  const stencil_array* array_) {
  call_->name_ = name_;
  call_->array_ = array_;
  call_->is_dense_ = 1;
  call_->count_ = call_->status_ ? 0 : stencil_count_of(array_);
  for (int axis_ = 0; call_->count_ > 0 && axis_ < array_->rank; ++axis_)
    if (array_->shape[axis_] > 1 &&
        stencil_stride_of(array_, axis_) != stencil_dense_stride(array_, axis_))
      call_->is_dense_ = 0;
}

enum {
  STENCIL_STORED = 1,
  STENCIL_MAY_BE_FLAT = 2,  // The kernel computes its own offsets, so one axis will do too.
  STENCIL_DENSE = 4,
  STENCIL_OPTIONAL = 8
};

// What can be checked without the kernel's sizes. Rank 0 stands for any dense array.
static inline void stencil_take(stencil_bound_call* call_, const char* name_,
                                const stencil_array* array_, stencil_type type_, int rank_,
                                int uses_) {
  if (!array_ && !(uses_ & STENCIL_OPTIONAL))
    stencil_refuse(call_, STENCIL_WRONG_TYPE, "%s must be an array", name_);
  if (!array_ || call_->status_) return;
  const int is_flat_ = rank_ == 0 || (array_->rank == 1 && (uses_ & STENCIL_MAY_BE_FLAT));
  if (array_->type != (int)type_)
    stencil_refuse(call_, STENCIL_WRONG_TYPE, "%s must hold %s, not %s", name_,
                   stencil_type_name(type_), stencil_type_name(array_->type));
  if (array_->rank < 0 || array_->rank > STENCIL_MAX_RANK || (!is_flat_ && array_->rank != rank_))
    stencil_refuse(call_, STENCIL_WRONG_RANK, "%s must have rank %d, not %d", name_,
                   rank_ ? rank_ : 1, array_->rank);
  if ((uses_ & STENCIL_STORED) && (array_->flags & STENCIL_CONSTANT))
    stencil_refuse(call_, STENCIL_READ_ONLY, "%s is stored to, but is read-only", name_);
  stencil_select(call_, name_, array_);
  if (call_->count_ < 0 || (call_->count_ > 0 && !array_->address))
    stencil_refuse(call_, STENCIL_TOO_SMALL, "%s has no address, or an impossible shape", name_);
  const long alignment_ = stencil_type_bytes(type_) / (type_ >= STENCIL_COMPLEX64 ? 2 : 1);
  if (call_->count_ > 0 && (unsigned long)array_->address % alignment_ != 0)
    stencil_refuse(call_, STENCIL_WRONG_LAYOUT, "%s is not aligned for its type", name_);
  if (!call_->is_dense_ && (is_flat_ || rank_ == 1 || (uses_ & STENCIL_DENSE)))
    stencil_refuse(call_, STENCIL_WRONG_LAYOUT,
                   "%s must be contiguous, with its last axis innermost", name_);
}

// The kernel's strides, in elements, which the array must have unless it is flat.
static inline void stencil_has_strides(stencil_bound_call* call_, int rank_, const long* strides_) {
  const stencil_array* array_ = call_->array_;
  for (int axis_ = rank_; call_->count_ > 0 && array_->rank == rank_ && axis_-- > 0;) {
    const long bytes_ = stencil_type_bytes(array_->type);
    const long own_ = stencil_stride_of(array_, axis_);
    if (array_->shape[axis_] > 1 && (own_ % bytes_ != 0 || own_ / bytes_ != strides_[axis_]))
      stencil_refuse(call_, STENCIL_WRONG_LAYOUT,
                     "%s has a stride of %g elements along axis %d, but the kernel's is %ld",
                     call_->name_, (double)own_ / bytes_, axis_, strides_[axis_]);
  }
}

// A box of indices that the kernel may touch. In a dense array, a row may run into the next.
static inline void stencil_fits_array(stencil_bound_call* call_, int rank_, const long* strides_,
                                      const long* first_, const long* last_) {
  // Exact for any offset that an array can have, and it does not wrap around.
  long double least_ = 0, most_ = 0;
  if (!call_->is_dense_) stencil_has_strides(call_, rank_, strides_);
  for (int axis_ = 0; axis_ < rank_ && !call_->status_; ++axis_) {
    const long double from_ = (long double)first_[axis_] * strides_[axis_];
    const long double to_ = (long double)last_[axis_] * strides_[axis_];
    least_ += stencil_min(from_, to_);
    most_ += stencil_max(from_, to_);
    if (!call_->is_dense_ && (first_[axis_] < 0 || last_[axis_] >= call_->array_->shape[axis_]))
      stencil_refuse(call_, STENCIL_TOO_SMALL,
                     "%s has %ld points along axis %d, but the kernel touches %ld to %ld",
                     call_->name_, call_->array_->shape[axis_], axis_, first_[axis_], last_[axis_]);
  }
  if (call_->is_dense_ && (least_ < 0 || most_ >= call_->count_))
    stencil_refuse(call_, STENCIL_TOO_SMALL,
                   "%s has %ld elements, but the kernel touches %.0Lf to %.0Lf", call_->name_,
                   call_->count_, least_, most_);
}

#ifdef __cpp_exceptions
static inline void stencil_caught(stencil_bound_call* call_) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    stencil_refuse(call_, STENCIL_NO_MEMORY, "there is no memory for its work space");
  } catch (const std::exception& error_) {
    stencil_refuse(call_, STENCIL_FAILED, "%s", error_.what());
  } catch (...) {
    stencil_refuse(call_, STENCIL_FAILED, "it threw an exception");
  }
}
#define STENCIL_GUARDED(call_, ...) \
  do {                              \
    try {                           \
      __VA_ARGS__;                  \
    } catch (...) {                 \
      stencil_caught(call_);        \
    }                               \
  } while (0)
#else
#define STENCIL_GUARDED(call_, ...) __VA_ARGS__
#endif

#endif
