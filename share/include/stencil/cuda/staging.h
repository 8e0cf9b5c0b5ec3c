// Finds each of a call's arrays on the device, or copies it there and back.
#ifndef STENCIL_CUDA_STAGING_H
#define STENCIL_CUDA_STAGING_H
#pragma GCC system_header

#include <errno.h>
#include <string.h>

#include <algorithm>
#include <vector>

#include "memory.h"

struct stencil_stretch {
  const void* start_;
  unsigned long bytes_;
};
extern int stencil_process(void) STENCILCC_SYMBOL("getpid");
extern long stencil_read_process(int, const stencil_stretch*, unsigned long, const stencil_stretch*,
                                 unsigned long, unsigned long) STENCILCC_SYMBOL("process_vm_readv");

namespace stencilcc::cuda {

// A span holds all that the source may touch, and so perhaps more than the array: a halo that a
// mask keeps the source from reading, say. The system copies it, and leaves out what is not there.
inline std::vector<char> read_what_is_there(address begin, address end) {
  constexpr address page = 4096;
  std::vector<char> copy(end - begin);
  for (address next = begin; next < end;) {
    const stencil_stretch to = {&copy[next - begin], end - next};
    const stencil_stretch from = {reinterpret_cast<void*>(next), end - next};
    const long done = stencil_read_process(stencil_process(), &to, 1, &from, 1, 0);
    if (done < 0 && errno != EFAULT) {  // A sandbox forbids the call.
      memcpy(&copy[next - begin], from.start_, end - next);
      break;
    }
    next = done > 0 ? next + done : (next / page + 1) * page;
  }
  return copy;
}

// One call of a region.
class call {
 public:
  struct use {
    stencil_span span;
    bool upload = false;
    bool stores = false;
    bool compare = false;  // What has changed comes back.
    std::vector<std::vector<stencil_axis>> boxes;
    bool is_staged = false;
    char* device = nullptr;  // Where the span's base is.
    std::vector<char> before;

    char* at(address place) const { return device + static_cast<long>(place - span.base_); }
  };

  static call& of(stencil_entry* entry) {
    if (!entry->held_) entry->held_ = new call(entry);
    return *static_cast<call*>(entry->held_);
  }

  static void end(stencil_entry* entry) {
    call* const own = static_cast<call*>(entry->held_);
    if (!own) return;
    for (void* block : own->blocks_) give_back(entry->kernel_, block);
    delete own;
    entry->held_ = nullptr;
  }

  use& use_of(const stencil_span& span) {
    for (use& known : uses_)
      if (known.span.base_ == span.base_ && known.span.begin_ == span.begin_ &&
          known.span.end_ == span.end_ && known.span.size_ == span.size_)
        return known;
    return uses_.emplace_back(use{span});
  }

  char* reserve(size_t bytes) {
    if (!has_device()) return nullptr;
    char* const block = borrow(who_, bytes);
    if (block)
      blocks_.push_back(block);
    else
      stencil_fail(entry_, "there is no room on the GPU", "", "");
    return block;
  }

  bool enter() {
    if (!has_device()) return false;
    for (use& array : uses_) find(array);
    place_staged();
    if (!entry_->ready_) return false;
    for (use& array : uses_) {
      if (!array.is_staged || !array.upload) continue;
      array.before = read_what_is_there(array.span.begin_, array.span.end_);
      copy_up(who_, array.at(array.span.begin_), array.before.data(), array.before.size());
    }
    return true;
  }

  // For the original code.
  void hand_to_host() const {
    const std::lock_guard<std::mutex> held(residents::all().lock);
    for (const use& array : uses_) {
      const auto [begin, end] = reach_of(array.span);
      residents::all().hand_to_host(who_, begin, end);
    }
  }

  void leave() {
    for (const use& array : uses_) {
      if (!array.is_staged) continue;
      if (array.compare) return_changes(array);
      for (const auto& box : array.boxes)
        return_box(array, array.span.base_, box.data(), box.data() + box.size());
    }
    if (host_looks_) wait(who_);
  }

 private:
  explicit call(stencil_entry* entry) : entry_(entry), who_(entry->kernel_) {}

  bool has_device() {
    if (entry_->ready_ && why_no_device())
      stencil_fail(entry_, "there is no CUDA device: ", why_no_device(), "");
    return entry_->ready_;
  }

  // A base may lie outside its array, as for a lower bound, and so may either end of a span.
  void find(use& array) {
    const stencil_span& span = array.span;
    static constexpr address never_used = 256;
    array.device = reinterpret_cast<char*>(never_used);
    if (span.begin_ == span.end_) return;
    const bool is_open = span.end_ < span.begin_;
    const address middle = is_open ? span.base_ : span.begin_ + (span.end_ - span.begin_) / 2;
    if (find_resident(array)) return;
    cudaMemoryType type = memory_at(who_, middle);
    if (type == cudaMemoryTypeUnregistered) type = memory_at(who_, span.base_);
    host_looks_ = host_looks_ || type != cudaMemoryTypeDevice;
    if (type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged)
      array.device = reinterpret_cast<char*>(span.base_);
    else if (is_open)
      stencil_fail(entry_, "it is not known how much of ", span.name_,
                   " to copy; keep it on the device, or pass a vector or a span");
    else
      array.is_staged = true;
  }

  bool find_resident(use& array) {
    const stencil_span& span = array.span;
    residents& all = residents::all();
    const std::lock_guard<std::mutex> held(all.lock);
    const auto [begin, end] = reach_of(span);
    residents::array* const kept = all.first_in(begin, end);
    if (!kept) return false;
    if (begin < kept->begin || kept->end < end)
      stencil_fail(entry_, "it may use more of ", span.name_, " than is kept on the device");
    if (kept->owner != current_device(who_)) stop(who_, span.name_, "it is kept on another GPU");
    if (!entry_->ready_) return true;
    residents::refresh_device(who_, *kept);
    if (array.stores) kept->state = residents::array::host_is_behind;
    array.device = kept->at(span.base_);
    return true;
  }

  // Of an open span, only the base is known.
  static std::pair<address, address> reach_of(const stencil_span& span) {
    if (span.end_ < span.begin_) return {span.base_, span.base_ + 1};
    return {span.begin_, span.end_};
  }

  // Spans that overlap on the host share one block, and so overlap on the device too.
  void place_staged() {
    std::vector<use*> staged;
    for (use& array : uses_)
      if (array.is_staged) staged.push_back(&array);
    std::sort(staged.begin(), staged.end(),
              [](const use* a, const use* b) { return a->span.begin_ < b->span.begin_; });
    for (size_t first = 0, next = 0; first < staged.size(); first = next) {
      const address begin = staged[first]->span.begin_;
      address end = begin + 1;
      for (; next < staged.size() && staged[next]->span.begin_ < end; ++next)
        end = stencil_max(end, staged[next]->span.end_);
      // The first array starts where a warp's loads do, and all keep their alignment.
      const size_t offset = (begin - staged[first]->span.base_ / 16 * 16) % 256;
      char* const block = reserve(offset + end - begin);
      for (size_t n = first; block && n < next; ++n)
        staged[n]->device = block + offset + static_cast<long>(staged[n]->span.base_ - begin);
    }
  }

  // Nothing is stored that the source would leave alone, since other threads may be using it.
  void return_changes(const use& array) const {
    const size_t bytes = array.before.size();
    std::vector<char> after(bytes);
    copy_down(who_, after.data(), array.at(array.span.begin_), bytes);
    wait(who_);
    char* const host = reinterpret_cast<char*>(array.span.begin_);
    const char* const before = array.before.data();
    for (size_t n = 0; n < bytes; ++n)
      if (after[n] != before[n]) host[n] = after[n];
  }

  void return_box(const use& array, address start, const stencil_axis* axis,
                  const stencil_axis* end) const {
    const long size = static_cast<long>(array.span.size_);
    const auto count = [](const stencil_axis& along) { return along.last_ - along.first_ + 1; };
    if (std::any_of(axis, end, [&](const stencil_axis& along) { return count(along) <= 0; }))
      return;
    long width = 1;  // Elements in a row.
    for (; end != axis && (end[-1].stride_ == width || count(end[-1]) == 1); --end) {
      start += end[-1].first_ * end[-1].stride_ * size;
      width *= count(end[-1]);
    }
    return_rows(array, start, width * size, axis, end);
  }

  void return_rows(const use& array, address start, long bytes, const stencil_axis* axis,
                   const stencil_axis* end) const {
    if (axis == end) return copy_down(who_, reinterpret_cast<void*>(start), array.at(start), bytes);
    const long pitch = axis->stride_ * static_cast<long>(array.span.size_);
    constexpr long largest_pitch = 0x7fffffff;
    if (axis + 1 != end || pitch < bytes || pitch > largest_pitch) {
      for (long index = axis->first_; index <= axis->last_; ++index)
        return_rows(array, start + index * pitch, bytes, axis + 1, end);
      return;
    }
    start += axis->first_ * pitch;
    check(cudaMemcpy2DAsync(reinterpret_cast<void*>(start), pitch, array.at(start), pitch, bytes,
                            axis->last_ - axis->first_ + 1, cudaMemcpyDeviceToHost, stream),
          who_, "cannot copy from the GPU");
  }

  stencil_entry* entry_;
  subject who_;
  std::vector<use> uses_;
  std::vector<void*> blocks_;
  bool host_looks_ = false;  // At some array, as soon as the call is over.
};

inline void expect_on_host(subject who, const char* what, const char* names,
                           const void* const* pointers, int count) {
  for (int n = 0; n < count && !why_no_device(); ++n)
    if (pointers[n] &&
        memory_at(who, reinterpret_cast<address>(pointers[n])) == cudaMemoryTypeDevice)
      stop(who, what, names);
}

}  // namespace stencilcc::cuda

inline void stencil_reads(stencil_entry* entry, stencil_span span) {
  stencilcc::cuda::call::of(entry).use_of(span).upload = true;
}

inline void stencil_updates(stencil_entry* entry, stencil_span span) {
  auto& array = stencilcc::cuda::call::of(entry).use_of(span);
  array.upload = array.stores = array.compare = true;
}

inline void stencil_fills(stencil_entry* entry, stencil_span span, const stencil_axis* box,
                          int axes) {
  auto& array = stencilcc::cuda::call::of(entry).use_of(span);
  array.stores = true;
  array.boxes.emplace_back(box, box + axes);
}

inline void stencil_works_in(stencil_entry* entry, stencil_span span) {
  stencilcc::cuda::call::of(entry).use_of(span);
}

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

inline int stencil_starts_scan(stencil_entry* entry, stencil_span* span, const void* const* inputs,
                               int count) {
  using namespace stencilcc::cuda;
  const subject who = entry->kernel_;
  if (!entry->ready_ || !span->base_ || why_no_device()) return 0;
  residents& all = residents::all();
  const std::lock_guard<std::mutex> held(all.lock);
  const cudaMemoryType type = memory_at(who, span->base_);
  if (all.holding(span->base_) || type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged)
    return 0;
  for (int n = 0; n < count; ++n) {
    const auto input = reinterpret_cast<address>(inputs[n]);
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

inline int stencil_enter_device(stencil_entry* entry) {
  if (stencilcc::cuda::call::of(entry).enter()) return 1;
  stencilcc::cuda::call::of(entry).hand_to_host();
  stencilcc::cuda::call::end(entry);
  entry->held_ = entry;  // Its arrays are known, and are home.
  return 0;
}

inline void* stencil_on_device(stencil_entry* entry, stencil_span span) {
  return stencilcc::cuda::call::of(entry).use_of(span).device;
}

inline void stencil_fetch(stencil_entry* entry, void* value, const void* element,
                          unsigned long bytes) {
  using namespace stencilcc::cuda;
  // It may be in managed memory.
  check(cudaMemcpyAsync(value, element, bytes, cudaMemcpyDefault, stream), entry->kernel_,
        "cannot copy from the GPU");
  wait(entry->kernel_);
}

inline void stencil_leave_device(stencil_entry* entry) {
  stencilcc::cuda::call::of(entry).leave();
  stencilcc::cuda::call::end(entry);
  stencil_leave(entry);
}

inline void stencil_refuse_device(stencil_entry* entry) {
  if (!entry->held_) stencil_host_uses(entry->kernel_, "", nullptr, stencilcc_falls_back, -1);
}

inline int stencil_host_uses(const char* kernel, const char* name, const void* array, int use,
                             int line) {
  using namespace stencilcc::cuda;
  const auto place = reinterpret_cast<address>(array);
  if (why_no_device() || (!array && line >= 0)) return 1;
  if (use == stencilcc_passes_on || use == stencilcc_touches) {
    warn_of_host_use(kernel, name, array, line, use == stencilcc_touches);
    return 1;
  }
  expect_on_host(kernel,
                 use == stencilcc_falls_back
                     ? "its original code cannot run, as this is in the GPU's memory"
                     : "the host must read sizes and constants through this, but it points to the "
                       "GPU's memory",
                 name, &array, 1);
  if (use == stencilcc_falls_back) wait(kernel);
  const std::lock_guard<std::mutex> held(residents::all().lock);
  if (use == stencilcc_reads_through && !residents::all().holding(place)) return 1;
  if (use == stencilcc_reads_through)
    stencilcc_warn(kernel, "the host must read through ", name, ", but it is kept on the device");
  residents::all().hand_to_host(kernel, place, array ? place + 1 : ~0UL);
  return 0;
}

#endif
