// The device's memory: errors, the stream, the pool, and the arrays that are kept there.
#ifndef STENCIL_CUDA_MEMORY_H
#define STENCIL_CUDA_MEMORY_H
#pragma GCC system_header

#include <cuda_runtime.h>

#include <map>
#include <mutex>

#include "../device.h"
#include "calls.h"

namespace stencilcc::cuda {

using address = unsigned long;

// What a failure is reported under: one of the user's kernels, or a function of device.h.
using subject = const char*;

[[noreturn]] inline void stop(subject who, const char* what, const char* why) {
  stencilcc_dprintf(2, "stencilcc: error: %s: %s: %s\n", who, what, why);
  __builtin_abort();
}

inline void check(cudaError_t status, subject who, const char* what) {
  if (status != cudaSuccess) stop(who, what, cudaGetErrorString(status));
}

// Null if there is a device.
inline const char* why_no_device() {
  static const cudaError_t status = [] {
    int count = 0;
    return cudaGetDeviceCount(&count);
  }();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

inline thread_local cudaStream_t stream = nullptr;

inline constexpr const char* late_failure =
    "a kernel failed, here or earlier (STENCIL_CUDA_WAIT=1 in the environment finds which)";

inline void wait(subject who) { check(cudaStreamSynchronize(stream), who, late_failure); }
// Any thread's stream may have stored to an array that is kept on the device.
inline void wait_for_all(subject who) { check(cudaDeviceSynchronize(), who, late_failure); }

inline void copy_up(subject who, void* device, const void* host, size_t bytes) {
  check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream), who,
        "cannot copy to the GPU");
}

inline void copy_down(subject who, void* host, const void* device, size_t bytes) {
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream), who,
        "cannot copy from the GPU");
}

inline cudaMemoryType memory_at(subject who, address place) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, reinterpret_cast<const void*>(place)), who,
        "cannot tell where an array is");
  return attributes.type;
}

inline int current_device(subject who) {
  int device = 0;
  check(cudaGetDevice(&device), who, "cannot find the GPU");
  return device;
}

// The current device's. It keeps what is freed, so that the next call pays nothing for it.
inline cudaMemPool_t pool(subject who) {
  static std::mutex lock;
  static std::map<int, cudaMemPool_t> pools;
  const int device = current_device(who);
  const std::lock_guard<std::mutex> held(lock);
  cudaMemPool_t& own = pools[device];
  if (own) return own;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check(cudaMemPoolCreate(&own, &properties), who, "cannot make a memory pool");
  unsigned long long everything = ~0ULL;
  check(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &everything), who,
        "cannot set up the memory pool");
  return own;
}

// For work in the stream's order. Null if there is no room.
inline char* borrow(subject who, size_t bytes) {
  void* block = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&block, bytes, pool(who), stream);
  if (status != cudaErrorMemoryAllocation) {
    check(status, who, "cannot allocate on the GPU");
    return static_cast<char*>(block);
  }
  cudaGetLastError();  // The caller deals with it, so the user's own checks must not find it.
  return nullptr;
}

inline void give_back(subject who, void* block) {
  check(cudaFreeAsync(block, stream), who, "cannot free memory on the GPU");
}

// The arrays that the user keeps on the device.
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
    void* host() const { return reinterpret_cast<void*>(begin); }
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
    refresh_host(who, kept);
    check(cudaFree(kept.block), who, "cannot free memory on the GPU");
    by_end_.erase(kept.end);
  }

  static void refresh_device(subject who, array& kept) {
    if (kept.state != array::device_is_behind) return;
    copy_up(who, kept.device, kept.host(), kept.end - kept.begin);
    wait(who);
    kept.agree();
  }

  static void refresh_host(subject who, array& kept) {
    if (kept.state != array::host_is_behind) return;
    wait_for_all(who);
    copy_down(who, kept.host(), kept.device, kept.end - kept.begin);
    wait(who);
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
    void* const host = reinterpret_cast<void*>(begin);
    if (to_host) wait_for_all(who);
    if (to_host)
      copy_down(who, host, kept->at(begin), bytes);
    else
      copy_up(who, kept->at(begin), host, bytes);
    wait(who);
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
  std::map<address, array> by_end_;
};

}  // namespace stencilcc::cuda

extern "C" __attribute__((__weak__)) void* stencil_serve(stencil_request request,
                                                         const void* pointer, size_t bytes) {
  using namespace stencilcc::cuda;
  if (why_no_device()) return nullptr;
  if (request == STENCIL_WAIT_) wait("stencil_wait");
  if (request == STENCIL_WAIT_FOR_ALL_) wait_for_all("a call from Python");
  if (request == STENCIL_USE_STREAM_ && pointer != stream) {
    wait_for_all("stencil_use_stream");  // The old stream may be gone.
    stream = static_cast<cudaStream_t>(const_cast<void*>(pointer));
  }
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
