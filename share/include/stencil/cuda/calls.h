// What a region's code on the host calls. Valid as C99 and as C++11.
#ifndef STENCIL_CUDA_CALLS_H
#define STENCIL_CUDA_CALLS_H
#pragma GCC system_header

#include "../entry.h"

// nvcc 13.0 stops at a vector of a struct without a tag.
typedef struct stencil_axis {
  long first_, last_, stride_;
} stencil_axis;

#ifdef __cplusplus
// Each .cu file has a definition, and the linker keeps one.
#define STENCIL_CUDA_CALL extern "C" inline __attribute__((__used__))
#else
#define STENCIL_CUDA_CALL extern
#endif

// Before a region is entered, these say how it uses each span of memory: it reads it, may store
// anywhere in it, stores to all of a box, or only has work space there.
STENCIL_CUDA_CALL void stencil_reads(stencil_entry*, stencil_span);
STENCIL_CUDA_CALL void stencil_updates(stencil_entry*, stencil_span);
STENCIL_CUDA_CALL void stencil_fills(stencil_entry*, stencil_span, const stencil_axis*, int);
STENCIL_CUDA_CALL void stencil_works_in(stencil_entry*, stencil_span);
STENCIL_CUDA_CALL void* stencil_reserve_on_device(stencil_entry*, long, unsigned long);

// Whether the tuned code may run. If so, the device has what it reads, and it ends by leaving.
STENCIL_CUDA_CALL int stencil_enter_device(stencil_entry*);
STENCIL_CUDA_CALL void* stencil_on_device(stencil_entry*, stencil_span);
STENCIL_CUDA_CALL void stencil_fetch(stencil_entry*, void*, const void*, unsigned long);
STENCIL_CUDA_CALL void stencil_leave_device(stencil_entry*);

// Both stop the program if one of the pointers is to a device's memory. The second is for the
// original code, and brings home its arrays that are kept on the device.
STENCIL_CUDA_CALL void stencil_expect_on_host(stencil_entry*, const char*, const void* const*, int);
STENCIL_CUDA_CALL void stencil_return_to_host(stencil_entry*, const char*, const void* const*, int);

#define STENCIL_WITH_POINTERS_(function, entry, ...)                                            \
  do {                                                                                          \
    const void* const stencil_pointers_[] = {__VA_ARGS__};                                      \
    function(entry, #__VA_ARGS__, stencil_pointers_, sizeof stencil_pointers_ / sizeof(void*)); \
  } while (0)
#define STENCIL_EXPECT_ON_HOST(...) STENCIL_WITH_POINTERS_(stencil_expect_on_host, __VA_ARGS__)
#define STENCIL_RETURN_TO_HOST(...) STENCIL_WITH_POINTERS_(stencil_return_to_host, __VA_ARGS__)

// That line of the kernel, which stays on the host, may hand the array on, or touch it itself.
#define STENCIL_HOST_MAY_USE(entry, array, line) stencil_host_may_use(entry, #array, array, line, 0)
#define STENCIL_HOST_MAY_TOUCH(entry, array, line) \
  stencil_host_may_use(entry, #array, array, line, 1)
STENCIL_CUDA_CALL void stencil_host_may_use(stencil_entry*, const char*, const void*, int, int);

static inline stencil_axis stencil_along(long first_, long last_, long stride_) {
  const stencil_axis axis_ = {first_, last_, stride_};
  return axis_;
}

#define STENCIL_FILLS(entry, span, when, ...)                                               \
  do {                                                                                      \
    stencil_works_in(entry, span);                                                          \
    if (when) {                                                                             \
      const stencil_axis stencil_box_[] = {__VA_ARGS__};                                    \
      stencil_fills(entry, span, stencil_box_, sizeof stencil_box_ / sizeof(stencil_axis)); \
    }                                                                                       \
  } while (0)

// Memory whose extent is not known. Its span ends before it begins.
#define STENCIL_OPEN_SPAN(address, when) \
  stencil_open_span(#address, (when) ? (unsigned long)(address) : 0, sizeof *(address))

static inline stencil_span stencil_open_span(const char* name_, unsigned long base_,
                                             unsigned long size_) {
  const stencil_span span_ = {name_, base_, base_, 0, size_};
  return span_;
}

// Whether an open span must be copied, and the host can read the arrays with its subscripts. If so,
// it is now empty, and is to be told of each element that is used.
#define STENCIL_STARTS_SCAN(entry, span, ...)                                                      \
  (__extension__({                                                                                 \
    const void* const stencil_pointers_[] = {__VA_ARGS__};                                         \
    stencil_starts_scan(entry, span, stencil_pointers_, sizeof stencil_pointers_ / sizeof(void*)); \
  }))
STENCIL_CUDA_CALL int stencil_starts_scan(stencil_entry*, stencil_span*, const void* const*, int);

static inline void stencil_reach(stencil_span* span_, long offset_) {
  *span_ = stencil_hull(
      *span_, stencil_make_span(span_->name_, span_->base_, span_->size_, offset_, offset_));
}

// A member of the first item, where the items that `address` points to are at `device`.
#define STENCIL_MEMBER(device, address, ...) ((void*)&((__typeof__(&*(address)))device)__VA_ARGS__)

// The value of an element that is on the device, once all launches so far are done.
#define STENCIL_FETCH(entry, type, element)                          \
  (__extension__({                                                   \
    type stencil_value_;                                             \
    stencil_fetch(entry, &stencil_value_, &(element), sizeof(type)); \
    stencil_value_;                                                  \
  }))

#endif
