// What a region's code on the host calls.
#ifndef STENCIL_CUDA_CALLS_H
#define STENCIL_CUDA_CALLS_H
#pragma GCC system_header

#include "staging.h"

namespace stencilcc::cuda {

inline void warn_of_host_use(const char* kernel, const char* name, const void* array, int line,
                             bool touches) {
  const auto place = reinterpret_cast<address>(array);
  const std::lock_guard<std::mutex> held(residents::all().lock);
  const bool is_kept = residents::all().holding(place);
  static stencilcc_kernel_set warned;
  if ((!is_kept && !(touches && memory_at(kernel, place) == cudaMemoryTypeDevice)) ||
      !stencilcc_add_kernel(&warned, kernel))
    return;
  stencilcc_dprintf(
      2, "stencilcc: warning: %s is on the device, but line %d of %s may use it on the host%s\n",
      name, line, kernel,
      is_kept ? "; put stencil_update_host and stencil_update_device around that line" : "");
#ifdef STENCIL_STRICT
  __builtin_abort();
#endif
}

}  // namespace stencilcc::cuda

// Before a region is entered, these say how it uses each array: it reads it, may store anywhere in
// it, stores to all of a box, or only has work space there. An array is given by its span, or by
// the name of its views in the guard.
template <class... Arrays>
void stencil_reads(stencil_entry* entry, const Arrays&... arrays) {
  ((stencilcc::cuda::call::of(entry).use_of(arrays).upload = true), ...);
}

// Each store is to a whole Unit.
template <class Unit, class... Arrays>
void stencil_updates(stencil_entry* entry, const Arrays&... arrays) {
  const auto mark = [](stencilcc::cuda::call::use& array) {
    array.upload = array.stores = true;
    array.compared_unit = array.span.size_ == sizeof(Unit) ? sizeof(Unit) : 1;
  };
  (mark(stencilcc::cuda::call::of(entry).use_of(arrays)), ...);
}

// After `when` come the first index, the last and the stride along each axis, in braces.
#define STENCIL_FILLS(array, when, ...) \
  ((when) ? stencil_fills(&entry, array, {__VA_ARGS__}) : stencil_works_in(&entry, array))
template <class Array>
void stencil_fills(stencil_entry* entry, const Array& array, std::vector<stencil_axis> box) {
  auto& filled = stencilcc::cuda::call::of(entry).use_of(array);
  filled.stores = true;
  filled.boxes.push_back(std::move(box));
}

template <class... Arrays>
void stencil_works_in(stencil_entry* entry, const Arrays&... arrays) {
  (stencilcc::cuda::call::of(entry).use_of(arrays), ...);
}

// The arrays that subscripts are read from must stay as they are.
template <class Input, class... Stored>
void stencil_apart_from(stencil_entry* entry, const Input& input, const Stored&... stored) {
  stencilcc::cuda::call& call = stencilcc::cuda::call::of(entry);
  const stencil_span own = call.use_of(input).span;
  const stencil_span others[] = {call.use_of(stored).span...};
  for (const stencil_span& other : others)
    if (stencil_spans_meet(own, other)) stencil_fail(entry, own.name_, " overlaps ", other.name_);
}

// Memory whose extent is not known. Its span ends before it begins.
#define STENCIL_OPEN_SPAN(address, when) \
  stencil_open_span(#address, (when) ? (unsigned long)(address) : 0, sizeof *(address))

static inline stencil_span stencil_open_span(const char* name_, unsigned long base_,
                                             unsigned long size_) {
  const stencil_span span_ = {name_, base_, base_, 0, size_};
  return span_;
}

static inline void stencil_reach(stencil_span* span_, long offset_) {
  *span_ = stencil_hull(
      *span_, stencil_make_span(span_->name_, span_->base_, span_->size_, offset_, offset_));
}

// Whether an open span must be copied, and the host can read the arrays with its subscripts. If so,
// it is now empty, and is to be told of each element that is used.
#define STENCIL_STARTS_SCAN(entry, span, ...) stencil_starts_scan(entry, span, {__VA_ARGS__})
inline int stencil_starts_scan(stencil_entry* entry, stencil_span* span,
                               std::initializer_list<const void*> inputs) {
  using namespace stencilcc::cuda;
  const subject who = entry->kernel_;
  if (!entry->ready_ || !span->base_ || why_no_device()) return 0;
  residents& all = residents::all();
  const std::lock_guard<std::mutex> held(all.lock);
  const cudaMemoryType type = memory_at(who, span->base_);
  if (all.holding(span->base_) || type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged)
    return 0;
  for (const void* pointer : inputs) {
    const auto input = reinterpret_cast<address>(pointer);
    if (input && memory_at(who, input) == cudaMemoryTypeDevice) return 0;
    if (residents::array* const kept = all.holding(input)) residents::refresh_host(who, *kept);
  }
  wait(who);  // A launch may still be writing to managed memory.
  span->begin_ = span->end_ = 0;
  return 1;
}

inline void* stencil_reserve_on_device(stencil_entry* entry, long count, unsigned long size) {
  const unsigned long most = STENCIL_MAX_INDEX / size;
  return stencilcc::cuda::call::of(entry).reserve(
      stencil_min(static_cast<unsigned long>(stencil_max(count, 1)), most) * size);
}

// Before the original code runs.
inline void stencil_abandon_device(stencil_entry* entry) {
  stencilcc::cuda::call::of(entry).hand_to_host();
  stencilcc::cuda::call::end(entry);
}

// Whether the tuned code may run. If so, the device has what it reads, and it ends by leaving.
inline int stencil_enter_device(stencil_entry* entry) {
  if (stencilcc::cuda::call::of(entry).enter()) return 1;
  stencil_abandon_device(entry);
  return 0;
}

template <class Element, class Array>
Element* stencil_on_device(stencil_entry* entry, const Array& array, long offset = 0) {
  return reinterpret_cast<Element*>(stencilcc::cuda::call::of(entry).use_of(array).device + offset);
}

// The value of an element that is on the device, once all launches so far are done.
template <class Element>
Element stencil_fetched(stencil_entry* entry, const Element& element) {
  using namespace stencilcc::cuda;
  Element value;
  // It may be in managed memory.
  check(cudaMemcpyAsync(&value, &element, sizeof value, cudaMemcpyDefault, stream()),
        entry->kernel_, "cannot copy from the GPU");
  wait(entry->kernel_);
  return value;
}
#define stencil_fetch_element(...) stencil_fetched(&entry, __VA_ARGS__)

inline void stencil_leave_device(stencil_entry* entry) {
  stencilcc::cuda::call::of(entry).leave();
  stencilcc::cuda::call::end(entry);
  stencil_leave(entry);
}

// The host's own code uses an array, as boundary.h lists. Returns whether the kernel may still run.
inline int stencil_host_uses_beside_gpu(const char* kernel, const char* name, const void* array,
                                        int use, int line) {
  using namespace stencilcc::cuda;
  const auto place = reinterpret_cast<address>(array);
  if (why_no_device() || (!array && line >= 0)) return 1;
  if (use == stencilcc_passes_on || use == stencilcc_touches) {
    warn_of_host_use(kernel, name, array, line, use == stencilcc_touches);
    return 1;
  }
  if (array && memory_at(kernel, place) == cudaMemoryTypeDevice)
    stop(kernel,
         use == stencilcc_falls_back
             ? "its original code cannot run, as this is in the GPU's memory"
             : "the host must read sizes and constants through this, but it points to the "
               "GPU's memory",
         name);
  if (use == stencilcc_falls_back) wait(kernel);
  const std::lock_guard<std::mutex> held(residents::all().lock);
  if (use == stencilcc_reads_through && !residents::all().holding(place)) return 1;
  if (use == stencilcc_reads_through)
    stencilcc_warn(kernel, "the host must read through ", name, ", but it is kept on the device");
  residents::all().hand_to_host(kernel, place, array ? place + 1 : ~0UL);
  return 0;
}

#endif
