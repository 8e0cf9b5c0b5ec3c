// The devices' memory, and their queues of work.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "cuda_runtime.h"

struct CUgraph_st {
  std::vector<std::function<void()>> launches;
};

struct CUstream_st {
  int device = 0;
  bool is_null = false;
  bool is_blocking = true;        // Its work is in order with that of its device's null stream.
  cudaGraph_t capture = nullptr;  // Takes its launches in place of the device.
};

namespace stand_in {

inline constexpr int devices = 2;

struct Allocation {
  size_t bytes = 0;
  cudaMemoryType type = cudaMemoryTypeUnregistered;
  int device = 0;
};

class Machine {
 public:
  Machine();

  // A field's base may lie far outside its block.
  [[nodiscard]] bool is_near(const void* pointer) const {
    return pointer >= arena_ && pointer < arena_ + arena_bytes;
  }
  // The block that holds all of these bytes, or else one that is unregistered.
  [[nodiscard]] Allocation block_at(const void* pointer, size_t bytes) const;

  cudaError_t allocate(void** block, const Allocation& wish);
  void pin(const void* block, size_t bytes, int device);
  void unpin(const void* block) { live_.erase(static_cast<const char*>(block)); }
  void free(const void* block);

  // The action may use the memory that this device can reach.
  void enqueue(cudaStream_t stream, int device, std::function<void()> action);
  // Does the work of the streams that pass the test, and all that is ordered before it.
  void finish(const std::function<bool(cudaStream_t)>& is_awaited);

  std::mutex lock;
  size_t room = arena_bytes / 4;
  std::array<bool, devices> reaches_peer = {};
  long launches = 0, graphs = 0, waits = 0, bytes_up = 0, bytes_down = 0;

 private:
  struct Work {
    cudaStream_t stream;
    int device;
    std::function<void()> action;
  };

  static constexpr size_t arena_bytes = size_t{1} << 38;
  static constexpr int host = -1;

  void expose_to(int user);

  char* arena_;
  size_t used_ = 0;
  std::map<const char*, Allocation> live_;
  std::vector<Work> queue_;
  int user_ = host;
};

bool are_in_order(cudaStream_t one, cudaStream_t other);

}  // namespace stand_in
