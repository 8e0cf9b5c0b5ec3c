// The device's memory, and its queue of work.

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "threads.h"

namespace stand_in {
namespace {

struct Allocation {
  size_t bytes;
  cudaMemoryType type;
};

class Device {
 public:
  Device()
      : arena_(static_cast<char*>(mmap(nullptr, arena_bytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (arena_ == MAP_FAILED) stop("there is no room for the device's memory");
    if (const char* limit = std::getenv("STAND_IN_BYTES")) room = std::strtoul(limit, nullptr, 10);
  }

  // A field's base may lie far outside its block.
  [[nodiscard]] bool is_near(const void* pointer) const {
    return pointer >= arena_ && pointer < arena_ + arena_bytes;
  }

  [[nodiscard]] cudaMemoryType type_at(const void* pointer, size_t bytes) const {
    const auto* first = static_cast<const char*>(pointer);
    auto found = live_.upper_bound(first);
    if (found == live_.begin()) return cudaMemoryTypeUnregistered;
    const auto& [start, block] = *--found;
    return first + bytes <= start + block.bytes ? block.type : cudaMemoryTypeUnregistered;
  }

  cudaError_t allocate(void** block, size_t bytes, cudaMemoryType type) {
    constexpr size_t gap = 4096;
    if (bytes > room) finish();
    if (bytes > room) return cudaErrorMemoryAllocation;
    room -= bytes;
    if (live_.empty()) used_ = 0;
    char* const start = arena_ + arena_bytes / 2 + used_;
    const size_t taken = (bytes + 2 * gap) / gap * gap;
    used_ += taken;
    ASAN_POISON_MEMORY_REGION(start - gap, gap + taken);
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    std::memset(start, 0xfe, bytes);
    if (type == cudaMemoryTypeDevice) ASAN_POISON_MEMORY_REGION(start, bytes);
    live_[start] = {bytes, type};
    *block = start;
    return cudaSuccess;
  }

  void free(const char* block) {
    const size_t bytes = live_.at(block).bytes;
    ASAN_POISON_MEMORY_REGION(block, bytes);
    room += bytes;
    live_.erase(block);
  }

  void finish() {
    for (const auto& [start, block] : live_) ASAN_UNPOISON_MEMORY_REGION(start, block.bytes);
    for (const auto& work : std::exchange(queue, {})) work();
    for (const auto& [start, block] : live_)
      if (block.type == cudaMemoryTypeDevice) ASAN_POISON_MEMORY_REGION(start, block.bytes);
  }

  std::mutex lock;
  std::vector<std::function<void()>> queue;
  size_t room = arena_bytes / 4;
  long launches = 0, waits = 0, bytes_up = 0, bytes_down = 0;

 private:
  static constexpr size_t arena_bytes = size_t{1} << 38;

  char* arena_;
  size_t used_ = 0;
  std::map<const char*, Allocation> live_;
};

Device& device() {
  static Device* const one = [] {
    if (std::getenv("STAND_IN_COUNTS"))
      std::atexit([] {
        std::fprintf(stderr, "stand-in: %ld launches, %ld waits, %ld bytes up, %ld bytes down\n",
                     device().launches, device().waits, device().bytes_up, device().bytes_down);
      });
    return new Device;
  }();
  return *one;
}

}  // namespace

void check_argument(const void* pointer) {
  constexpr unsigned long near_null = 1 << 16;
  if (reinterpret_cast<unsigned long>(pointer) > near_null && !device().is_near(pointer))
    stop("a kernel is given the host's memory");
}

cudaError_t launch(const cudaLaunchConfig_t& config, const Kernel* kernel) {
  const std::shared_ptr<const Kernel> owned(kernel);
  const dim3 &grid = config.gridDim, &block = config.blockDim;
  if (std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) == 0 || grid.x > 0x7fffffff ||
      grid.y > 65535 || grid.z > 65535 || block.z > 64 || block.x * block.y * block.z > 1024)
    return cudaErrorInvalidConfiguration;
  const std::lock_guard held(device().lock);
  ++device().launches;
  device().queue.emplace_back([=] { run_grid(config, *owned); });
  return cudaSuccess;
}

}  // namespace stand_in

using stand_in::device;

const char* cudaGetErrorString(cudaError_t status) {
  static const std::map<cudaError_t, const char*> texts = {
      {cudaSuccess, "no error"},
      {cudaErrorInvalidValue, "invalid argument"},
      {cudaErrorMemoryAllocation, "out of memory"},
      {cudaErrorInvalidConfiguration, "invalid configuration argument"},
      {cudaErrorNoDevice, "no CUDA-capable device is detected"}};
  return texts.at(status);
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = device().room > 0 ? 1 : 0;
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const std::lock_guard held(device().lock);
  attributes->type = device().type_at(pointer, 1);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** block, size_t bytes) {
  const std::lock_guard held(device().lock);
  return device().allocate(block, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void** block, size_t bytes) {
  const std::lock_guard held(device().lock);
  return device().allocate(block, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaFreeAsync(void* block, cudaStream_t /*stream*/) {
  const std::lock_guard held(device().lock);
  if (device().type_at(block, 0) == cudaMemoryTypeUnregistered) return cudaErrorInvalidValue;
  device().queue.emplace_back([=] { device().free(static_cast<char*>(block)); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
  const std::lock_guard held(device().lock);
  const bool goes_up = kind == cudaMemcpyHostToDevice;
  if (device().type_at(goes_up ? to : from, bytes) == cudaMemoryTypeUnregistered ||
      device().is_near(goes_up ? from : to) != (kind == cudaMemcpyDeviceToDevice))
    return cudaErrorInvalidValue;
  if (kind != cudaMemcpyDeviceToDevice)
    (goes_up ? device().bytes_up : device().bytes_down) += static_cast<long>(bytes);
  // As from pageable memory, which may be used again as soon as the call returns.
  const auto* first = static_cast<const char*>(from);
  std::vector<char> held_bytes(first, goes_up ? first + bytes : first);
  device().queue.emplace_back([=, copy = std::move(held_bytes)] {
    if (bytes > 0) std::memcpy(to, goes_up ? copy.data() : from, bytes);
  });
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t /*stream*/) {
  const std::lock_guard held(device().lock);
  if (kind != cudaMemcpyDeviceToHost || width > to_pitch || width > from_pitch ||
      device().type_at(from, (height - 1) * from_pitch + width) == cudaMemoryTypeUnregistered)
    return cudaErrorInvalidValue;
  device().bytes_down += static_cast<long>(width * height);
  device().queue.emplace_back([=] {
    for (size_t row = 0; row < height; ++row)
      std::memcpy(static_cast<char*>(to) + row * to_pitch,
                  static_cast<const char*>(from) + row * from_pitch, width);
  });
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  const std::lock_guard held(device().lock);
  ++device().waits;
  device().finish();
  return cudaSuccess;
}
