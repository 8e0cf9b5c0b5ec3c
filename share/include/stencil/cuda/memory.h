// The device's memory: where an address is, copies, and work space.
#ifndef STENCIL_CUDA_MEMORY_H
#define STENCIL_CUDA_MEMORY_H
#pragma GCC system_header

#include <map>
#include <mutex>
#include <vector>

#include "devices.h"

namespace stencilcc::cuda {

using address = unsigned long;

inline void copy_up(subject who, void* device, const void* host, size_t bytes) {
  check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream()), who,
        "cannot copy to the GPU");
}

// Whether a copy is under way. CUDA may refuse host memory that is pinned only in part.
inline bool is_accepted(cudaError_t status, subject who, const char* what) {
  if (status != cudaErrorInvalidValue) check(status, who, what);
  if (status == cudaErrorInvalidValue) cudaGetLastError();
  return status == cudaSuccess;
}

inline void copy_down(subject who, void* host, const void* device, size_t bytes) {
  const char* const what = "cannot copy from the GPU";
  if (is_accepted(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream()), who,
                  what))
    return;
  std::vector<char> pageable(bytes);
  check(cudaMemcpyAsync(pageable.data(), device, bytes, cudaMemcpyDeviceToHost, stream()), who,
        what);
  wait(who);
  __builtin_memcpy(host, pageable.data(), bytes);
}

inline cudaPointerAttributes attributes_of(subject who, address place) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, reinterpret_cast<const void*>(place)), who,
        "cannot tell where an array is");
  return attributes;
}

inline cudaMemoryType memory_at(subject who, address place) {
  return attributes_of(who, place).type;
}

// The current device's. It keeps what is freed, so that the next call pays nothing for it. Null if
// the device has no pools, as a virtual GPU may not.
inline cudaMemPool_t pool(subject who) {
  static std::mutex lock;
  static std::map<int, cudaMemPool_t> pools;
  const int device = current_device(who);
  const std::lock_guard<std::mutex> held(lock);
  if (const auto known = pools.find(device); known != pools.end()) return known->second;
  cudaMemPool_t& own = pools[device];
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device), who,
        "cannot tell whether the GPU has memory pools");
  if (!has_pools) return own;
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
  const cudaMemPool_t from = pool(who);
  const cudaError_t status =
      from ? cudaMallocFromPoolAsync(&block, bytes, from, stream()) : cudaMalloc(&block, bytes);
  if (status != cudaErrorMemoryAllocation) {
    check(status, who, "cannot allocate on the GPU");
    return static_cast<char*>(block);
  }
  cudaGetLastError();  // The caller deals with it, so the user's own checks must not find it.
  return nullptr;
}

inline void give_back(subject who, void* block) {
  const bool is_pooled = pool(who) != nullptr;
  if (!is_pooled) wait(who);  // cudaFree may wait, but does not promise to.
  check(is_pooled ? cudaFreeAsync(block, stream()) : cudaFree(block), who,
        "cannot free memory on the GPU");
}

}  // namespace stencilcc::cuda

#endif
