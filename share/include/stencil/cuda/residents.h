// The arrays that the user keeps on a device, and the functions of device.h.
#ifndef STENCIL_CUDA_RESIDENTS_H
#define STENCIL_CUDA_RESIDENTS_H
#pragma GCC system_header

#include "../device.h"
#include "host_memory.h"

namespace stencilcc::cuda {

// Any thread's stream may use such an array, and any device may be current when it is copied.
class residents {
 public:
  struct array {
    address begin;
    address end;
    char* block;
    char* device;  // Where `begin` is.
    int owner;     // The GPU.
    // The host's copy is behind once a kernel stores, and the device's once the original code runs.
    enum { same, host_is_behind, device_is_behind } state;
    bool is_lent = false;  // The user's own kernels may store to it at any time.

    void agree() { state = is_lent ? host_is_behind : same; }

    char* at(address place) const { return device + static_cast<long>(place - begin); }
  };

  // Never destroyed, as the user's own static objects may release arrays at exit.
  static residents& all() {
    static residents* const one = new residents;
    return *one;
  }

  std::mutex lock;

  array* first_in(address begin, address end) {
    const auto next = by_end_.upper_bound(begin);
    return next != by_end_.end() && next->second.begin < end && begin < end ? &next->second
                                                                            : nullptr;
  }

  array* holding(address place) { return first_in(place, place + 1); }

  void keep(address begin, size_t bytes) {
    const subject who = "stencil_keep_on_device";
    if (first_in(begin, begin + bytes))
      stop(who, "this memory is kept already", "release an array before it is freed");
    choose_gpu_of_rank(who);
    // Elements keep their alignment.
    const size_t offset = begin % 16;
    void* block = nullptr;
    check(cudaMalloc(&block, bytes + offset), who, "cannot allocate on the GPU");
    char* const start = static_cast<char*>(block);
    array& kept = by_end_[begin + bytes] = {
        begin, begin + bytes, start, start + offset, current_device(who), array::device_is_behind};
    refresh_device(who, kept);
  }

  void release(array& kept) {
    const subject who = "stencil_release_from_device";
    // A static object may outlive CUDA itself.
    if (int device = 0; cudaGetDevice(&device) == cudaErrorCudartUnloading) return;
    const on_device there(who, kept.owner);
    refresh_host(who, kept);
    wait_for_device(who, kept.owner);
    check(cudaFree(kept.block), who, "cannot free memory on the GPU");
    by_end_.erase(kept.end);
  }

  static void refresh_device(subject who, array& kept) {
    if (kept.state != array::device_is_behind) return;
    copy(who, kept, kept.begin, kept.end - kept.begin, false);
    kept.agree();
  }

  static void refresh_host(subject who, array& kept) {
    if (kept.state != array::host_is_behind) return;
    copy(who, kept, kept.begin, kept.end - kept.begin, true);
    kept.agree();
  }

  void hand_to_host(subject who, address begin, address end) {
    for (array* kept; (kept = first_in(begin, end)); begin = kept->end) {
      refresh_host(who, *kept);
      kept->state = array::device_is_behind;
    }
  }

  void update(address begin, size_t bytes, bool to_host) {
    const subject who = to_host ? "stencil_update_host" : "stencil_update_device";
    array* const kept = holding(begin);
    if (!kept) return;  // Kernels copy such an array themselves.
    if (bytes > kept->end - begin)
      stop(who, "too many bytes", "they run past the kept array's end");
    if (kept->state == array::device_is_behind || (to_host && kept->state == array::same)) return;
    copy(who, *kept, begin, bytes, to_host);
    if (bytes == kept->end - kept->begin) kept->agree();
  }

  char* lend(address place) {
    array* const kept = holding(place);
    if (!kept) return nullptr;
    refresh_device("stencil_device_address", *kept);
    kept->is_lent = true;
    kept->agree();
    return kept->at(place);
  }

 private:
  static void copy(subject who, const array& kept, address begin, size_t bytes, bool to_host) {
    const on_device there(who, kept.owner);

    if (to_host) {
      wait_for_device(who, kept.owner);
      copy_down(who, reinterpret_cast<void*>(begin), kept.at(begin), bytes);
    } else {
      upload(who, kept.at(begin), begin, begin + bytes);
    }
    wait(who);
  }

  std::map<address, array> by_end_;
};

}  // namespace stencilcc::cuda

extern "C" __attribute__((__weak__)) void* stencil_serve(stencil_request request,
                                                         const void* pointer, size_t bytes) {
  using namespace stencilcc::cuda;
  if (why_no_device()) return nullptr;
  if (request == STENCIL_WAIT_) wait("stencil_wait");
  if (request == STENCIL_WAIT_FOR_ALL_)
    wait_for_device("a call from Python", current_device("a call from Python"));
  if (request == STENCIL_USE_STREAM_)
    use_stream(static_cast<cudaStream_t>(const_cast<void*>(pointer)));
  residents& kept = residents::all();
  const std::lock_guard<std::mutex> held(kept.lock);
  const auto place = reinterpret_cast<address>(pointer);
  if (request == STENCIL_KEEP_ && bytes > 0) kept.keep(place, bytes);
  if (request == STENCIL_RELEASE_ && kept.holding(place)) kept.release(*kept.holding(place));
  if (request == STENCIL_UPDATE_DEVICE_ || request == STENCIL_UPDATE_HOST_)
    kept.update(place, bytes, request == STENCIL_UPDATE_HOST_);
  return request == STENCIL_ADDRESS_ ? kept.lend(place) : nullptr;
}

#endif
