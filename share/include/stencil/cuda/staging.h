// Finds each of a call's arrays on the device, or copies it there and back.
#ifndef STENCIL_CUDA_STAGING_H
#define STENCIL_CUDA_STAGING_H
#pragma GCC system_header

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "host_memory.h"
#include "residents.h"

struct stencil_axis {
  template <class First, class Last, class Stride>
  stencil_axis(First first, Last last, Stride stride)
      : first_(static_cast<long>(first)),
        last_(static_cast<long>(last)),
        stride_(static_cast<long>(stride)) {}
  long first_, last_, stride_;
};

namespace stencilcc::cuda {

// One call of a region. It runs on the device that its arrays are on.
class call {
 public:
  struct use {
    stencil_span span;
    bool upload = false;
    bool stores = false;
    size_t compared_unit = 0;  // If set, each element of this size that has changed comes back.
    std::vector<std::vector<stencil_axis>> boxes;
    enum { unused, staged, resident, in_place } place = unused;
    int owner = no_device;                        // The GPU whose memory it is in.
    address inside = 0;                           // An address in that memory.
    char* device = reinterpret_cast<char*>(256);  // Where the span's base is.
    std::unique_ptr<snapshot> before;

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

  void* ranks = nullptr;  // The `stencil_call`, if the region is split over ranks.

  std::vector<use>& uses() { return uses_; }

  use& use_of(const char* view) { return use_of(stencil_span_of(entry_, view)); }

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
      lacks("there is no room on the GPU", "");
    return block;
  }

  bool enter() {
    if (!has_device()) return false;
    for (use& array : uses_)
      if (array.place == use::resident) claim_resident(array);
    place_staged();
    if (!entry_->ready_) return false;
    for (const use& array : uses_)
      if (array.place == use::staged && array.upload && !array.compared_unit)
        upload(who_, array.at(array.span.begin_), array.span.begin_, array.span.end_);
    for (use& array : uses_) {
      if (array.place != use::staged || !array.compared_unit) continue;
      array.before = std::make_unique<snapshot>(who_, array.span.begin_, array.span.end_);
      array.before->upload(who_, array.at(array.span.begin_));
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
      if (array.place != use::staged) continue;
      if (array.before)
        array.before->store_changes(who_, array.at(array.span.begin_), array.compared_unit);
      for (const auto& box : array.boxes)
        return_box(array, array.span.base_, box.data(), box.data() + box.size());
    }
    if (host_looks_) wait(who_);
  }

 private:
  explicit call(stencil_entry* entry) : entry_(entry), who_(entry->kernel_) {}

  void lacks(const char* what, const char* why) {
    stencil_fail(entry_, what, why, "");
#ifdef STENCIL_NEEDS_GPU
    stop(who_, "STENCIL_NEEDS_GPU is defined", what);
#endif
  }

  // All the arrays are known by the first time that this is asked.
  bool has_device() {
    // A child has no use of the GPU, which is not missing for that.
    if (entry_->ready_ && is_forked_child()) stencil_fail(entry_, why_no_device(), "", "");
    if (entry_->ready_ && why_no_device()) lacks("there is no CUDA device: ", why_no_device());
    if (entry_->ready_ && !device_) {
      for (use& array : uses_) locate(array);
      check_rounding();
      choose_device();
    }
    return entry_->ready_;
  }

  // A GPU has one way to round. The host's way does not apply to arrays that only a GPU can reach.
  void check_rounding() {
#ifndef STENCIL_INEXACT
    for (const use& array : uses_)
      if (array.owner != no_device) return;
    if (!stencil_mode_is_usual(entry_->mode_))
      stencil_fail(entry_, "the GPU cannot round or flush to zero as the caller does", "", "");
#endif
  }

  // A base may lie outside its array, as for a lower bound, and so may either end of a span.
  void locate(use& array) {
    const stencil_span& span = array.span;
    if (span.begin_ == span.end_ || locate_resident(array)) return;
    const bool is_open = span.end_ < span.begin_;
    array.inside = is_open ? span.base_ : span.begin_ + (span.end_ - span.begin_) / 2;
    cudaPointerAttributes memory = attributes_of(who_, array.inside);
    if (memory.type == cudaMemoryTypeUnregistered)
      memory = attributes_of(who_, array.inside = span.base_);
    if (memory.type == cudaMemoryTypeDevice)
      array.owner = memory.device;
    else
      host_looks_ = true;
    if (memory.type == cudaMemoryTypeDevice || memory.type == cudaMemoryTypeManaged) {
      array.place = use::in_place;
      array.device = reinterpret_cast<char*>(span.base_);
    } else if (is_open) {
      stencil_fail(entry_, "it is not known how much of ", span.name_,
                   " to copy; keep it on the device, or pass a vector or a span");
    } else {
      array.place = use::staged;
    }
  }

  bool locate_resident(use& array) {
    const std::lock_guard<std::mutex> held(residents::all().lock);
    const auto [begin, end] = reach_of(array.span);
    const residents::array* const kept = residents::all().first_in(begin, end);
    if (!kept) return false;
    if (begin < kept->begin || kept->end < end)
      stencil_fail(entry_, "it may use more of ", array.span.name_, " than is kept on the device");
    array.place = use::resident;
    array.owner = kept->owner;
    array.inside = reinterpret_cast<address>(kept->device);
    array.device = kept->at(array.span.base_);
    return true;
  }

  void claim_resident(const use& array) const {
    const std::lock_guard<std::mutex> held(residents::all().lock);
    residents::array& kept = *residents::all().holding(reach_of(array.span).first);
    residents::refresh_device(who_, kept);
    if (array.stores) kept.state = residents::array::host_is_behind;
  }

  // The caller's own, unless its arrays are all on others. No stream orders the work of two
  // devices, so a call that uses another waits before it starts, and until it is done.
  void choose_device() {
    choose_gpu_of_rank(who_, std::any_of(uses_.begin(), uses_.end(), [](const use& array) {
                         return array.owner != no_device;
                       }));
    const int callers = current_device(who_);
    const use* home = nullptr;
    for (const use& array : uses_) {
      if (array.owner == no_device) continue;
      if (!home || array.owner == callers) home = &array;
      if (array.owner == callers) continue;
      wait(who_);
      wait_for_device(who_, array.owner);
      host_looks_ = true;
    }
    device_.emplace(who_, home ? home->owner : callers);
    // There is a device pointer if the user has enabled peer access.
    for (const use& array : uses_)
      if (array.owner != no_device && array.owner != home->owner &&
          !attributes_of(who_, array.inside).devicePointer)
        stencil_fail(entry_, array.span.name_, " is on another GPU than ", home->span.name_);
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
      if (array.place == use::staged) staged.push_back(&array);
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
    if (axis + 1 == end && pitch >= bytes && pitch <= largest_pitch) {
      const address first = start + axis->first_ * pitch;
      const cudaError_t status =
          cudaMemcpy2DAsync(reinterpret_cast<void*>(first), pitch, array.at(first), pitch, bytes,
                            axis->last_ - axis->first_ + 1, cudaMemcpyDeviceToHost, stream());
      if (is_accepted(status, who_, "cannot copy from the GPU")) return;
    }
    for (long index = axis->first_; index <= axis->last_; ++index)
      return_rows(array, start + index * pitch, bytes, axis + 1, end);
  }

  stencil_entry* entry_;
  subject who_;
  std::vector<use> uses_;
  std::vector<void*> blocks_;
  std::optional<on_device> device_;
  bool host_looks_ = false;  // At some array, as soon as the call is over.
};

}  // namespace stencilcc::cuda

#endif
