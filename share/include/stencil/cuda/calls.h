// What a region's code on the host calls.
#ifndef STENCIL_CUDA_CALLS_H
#define STENCIL_CUDA_CALLS_H
#pragma GCC system_header

#include "../guard.h"

// nvcc 13.0 stops at a vector of a struct without a tag.
typedef struct stencil_axis {
  long first_, last_, stride_;
} stencil_axis;

// Each .cu file has a definition, and the linker keeps one.
#define STENCIL_CUDA_CALL extern "C" inline __attribute__((__used__))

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

// After a refusal: brings home what the entry cannot tell that the original code leaves alone.
STENCIL_CUDA_CALL void stencil_refuse_device(stencil_entry*);
// The host's own code uses an array, as boundary.h lists. Returns whether the kernel may still run.
STENCIL_CUDA_CALL int stencil_host_uses(const char*, const char*, const void*, int, int);

// The arrays that subscripts are read from must stay as they are.
#define STENCIL_APART_FROM(entry, ...)                                                     \
  do {                                                                                     \
    const stencil_span stencil_spans_[] = {__VA_ARGS__};                                   \
    for (size_t stencil_n_ = 1; stencil_n_ < STENCIL_COUNT_(stencil_spans_); ++stencil_n_) \
      if (stencil_spans_meet(stencil_spans_[0], stencil_spans_[stencil_n_]))               \
        stencil_fail(entry, stencil_spans_[0].name_, " overlaps ",                         \
                     stencil_spans_[stencil_n_].name_);                                    \
  } while (0)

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

// The value of an element that is on the device, once all launches so far are done.
template <class Element>
Element stencil_fetched(stencil_entry* entry, const Element& element) {
  Element value;
  stencil_fetch(entry, &value, &element, sizeof value);
  return value;
}
#define stencil_fetch_element(...) stencil_fetched(&entry, __VA_ARGS__)

#endif
