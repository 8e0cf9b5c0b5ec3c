// CUDA's functions.

#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string_view>
#include <utility>

#include "machine.h"
#include "threads.h"

alignas(16) thread_local char stencil_slabs_on_chip[48 << 10];

struct CUmemPoolHandle_st {
  int device;
};

namespace stand_in {
namespace {

thread_local int current = 0;

Machine& machine() {
  static Machine* const one = [] {
    if (std::getenv("STAND_IN_COUNTS"))
      std::atexit([] {
        std::fprintf(
            stderr, "stand-in: %ld launches, %ld graphs, %ld waits, %ld bytes up, %ld bytes down\n",
            machine().launches, machine().graphs, machine().waits, machine().bytes_up,
            machine().bytes_down);
      });
    return new Machine;
  }();
  return *one;
}

cudaStream_t resolved(cudaStream_t stream) {
  static std::array<CUstream_st, devices> null_streams = {{{0, true}, {1, true}}};
  return stream ? stream : &null_streams.at(current);
}

bool has(const char* feature) {
  const char* const setting = std::getenv(feature);
  return !setting || std::string_view(setting) != "0";
}

bool has_pools() { return has("STAND_IN_POOLS"); }

// The driver is not built with a sanitizer, so it may read any byte that is mapped.
__attribute__((no_sanitize("address"))) std::vector<char> read_as_driver(const void* from,
                                                                         size_t bytes) {
  const auto* first = static_cast<const char*>(from);
  if (!__asan_region_is_poisoned(const_cast<char*>(first), bytes)) return {first, first + bytes};
  std::vector<char> copy(bytes);
  char* const to = copy.data();
  for (size_t n = 0; n < bytes; ++n) to[n] = static_cast<const volatile char*>(first)[n];
  return copy;
}

// CUDA does not work in the child of a process that has used it.
bool is_forked() {
  static const pid_t first = getpid();
  return getpid() != first;
}

}  // namespace

void check_argument(const void* pointer) {
  constexpr unsigned long near_null = 1 << 16;
  if (reinterpret_cast<unsigned long>(pointer) > near_null && !machine().is_near(pointer))
    stop("a kernel is given the host's memory");
}

cudaError_t launch(const cudaLaunchConfig_t& config, const Kernel* kernel) {
  const std::shared_ptr<const Kernel> owned(kernel);
  const dim3 &grid = config.gridDim, &block = config.blockDim;
  if (std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) == 0 || grid.x > 0x7fffffff ||
      grid.y > 65535 || grid.z > 65535 || block.z > 64 || block.x * block.y * block.z > 1024 ||
      config.dynamicSmemBytes > sizeof stencil_slabs_on_chip)
    return cudaErrorInvalidConfiguration;
  if (resolved(config.stream)->device != current) return cudaErrorInvalidResourceHandle;
  const auto action = [=] {
    const size_t bytes = config.dynamicSmemBytes;
    std::memset(stencil_slabs_on_chip, 0xfe, bytes);
    ASAN_POISON_MEMORY_REGION(stencil_slabs_on_chip + bytes, sizeof stencil_slabs_on_chip - bytes);
    run_grid(config, *owned);
    ASAN_UNPOISON_MEMORY_REGION(stencil_slabs_on_chip, sizeof stencil_slabs_on_chip);
  };
  if (CUgraph_st* const graph = resolved(config.stream)->capture) {
    graph->launches.emplace_back(action);
    return cudaSuccess;
  }
  const std::lock_guard held(machine().lock);
  ++machine().launches;
  machine().enqueue(resolved(config.stream), current, action);
  return cudaSuccess;
}

}  // namespace stand_in

using stand_in::current;
using stand_in::machine;
using stand_in::resolved;

const char* cudaGetErrorString(cudaError_t status) {
  static const std::map<cudaError_t, const char*> texts = {
      {cudaSuccess, "no error"},
      {cudaErrorInitializationError, "initialization error"},
      {cudaErrorInvalidValue, "invalid argument"},
      {cudaErrorMemoryAllocation, "out of memory"},
      {cudaErrorInvalidConfiguration, "invalid configuration argument"},
      {cudaErrorNoDevice, "no CUDA-capable device is detected"},
      {cudaErrorInvalidDevice, "invalid device ordinal"},
      {cudaErrorInvalidResourceHandle, "invalid resource handle"},
      {cudaErrorNotSupported, "operation not supported"}};
  return texts.at(status);
}

// Devices

cudaError_t cudaGetDeviceCount(int* count) {
  *count = machine().room > 0 ? stand_in::devices : 0;
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int* device) {
  if (stand_in::is_forked()) return cudaErrorInitializationError;
  *device = current;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= stand_in::devices) return cudaErrorInvalidDevice;
  current = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  if (attribute == cudaDevAttrMemoryPoolsSupported)
    *value = stand_in::has_pools() ? 1 : 0;
  else
    *value = stand_in::has("STAND_IN_SHARED") ? 228 << 10 : 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  if (peer == current) return cudaErrorInvalidDevice;
  const std::lock_guard held(machine().lock);
  machine().reaches_peer.at(current) = true;
  return cudaSuccess;
}

// Memory

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  if (stand_in::is_forked()) return cudaErrorInitializationError;
  const std::lock_guard held(machine().lock);
  const auto [bytes, type, device] = machine().block_at(pointer, 1);
  const bool is_reached = type == cudaMemoryTypeDevice
                              ? device == current || machine().reaches_peer.at(current)
                              : type != cudaMemoryTypeUnregistered;
  *attributes = {type, device, is_reached ? const_cast<void*>(pointer) : nullptr};
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** block, size_t bytes) {
  const std::lock_guard held(machine().lock);
  return machine().allocate(block, {bytes, cudaMemoryTypeDevice, current});
}

cudaError_t cudaMallocManaged(void** block, size_t bytes) {
  if (!stand_in::has("STAND_IN_MANAGED")) return cudaErrorNotSupported;
  const std::lock_guard held(machine().lock);
  return machine().allocate(block, {bytes, cudaMemoryTypeManaged, current});
}

cudaError_t cudaHostRegister(void* block, size_t bytes, unsigned /*flags*/) {
  const std::lock_guard held(machine().lock);
  machine().pin(block, bytes, current);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** block, size_t bytes) {
  *block = std::malloc(bytes);
  return cudaHostRegister(*block, bytes, 0);
}

cudaError_t cudaFreeHost(void* block) {
  const std::lock_guard held(machine().lock);
  machine().unpin(block);
  std::free(block);
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  static std::array<CUmemPoolHandle_st, stand_in::devices> pools = {{{0}, {1}}};
  if (!stand_in::has_pools()) return cudaErrorNotSupported;
  *pool = &pools.at(properties->location.id);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** block, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t /*stream*/) {
  const std::lock_guard held(machine().lock);
  return machine().allocate(block, {bytes, cudaMemoryTypeDevice, pool->device});
}

cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  if (!stand_in::has_pools()) return cudaErrorNotSupported;
  const std::lock_guard held(machine().lock);
  const auto [bytes, type, device] = machine().block_at(block, 0);
  if (type == cudaMemoryTypeUnregistered) return cudaErrorInvalidValue;
  machine().enqueue(resolved(stream), device, [=] { machine().free(block); });
  return cudaSuccess;
}

// It waits only for what a null stream is in order with.
cudaError_t cudaFree(void* block) {
  cudaStreamSynchronize(nullptr);
  const std::lock_guard held(machine().lock);
  if (machine().block_at(block, 0).type == cudaMemoryTypeUnregistered) return cudaErrorInvalidValue;
  machine().free(block);
  return cudaSuccess;
}

// Copies

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const std::lock_guard held(machine().lock);
  const bool goes_up = kind == cudaMemcpyHostToDevice;
  const stand_in::Allocation there = machine().block_at(goes_up ? to : from, bytes);
  const void* const here = goes_up ? from : to;
  const bool is_pinned = machine().block_at(here, 1).type == cudaMemoryTypeHost;
  if (there.type == cudaMemoryTypeUnregistered ||
      machine().is_near(here) != (kind == cudaMemcpyDeviceToDevice) ||
      (is_pinned && machine().block_at(here, bytes).type != cudaMemoryTypeHost))
    return cudaErrorInvalidValue;
  if (kind != cudaMemcpyDeviceToDevice)
    (goes_up ? machine().bytes_up : machine().bytes_down) += static_cast<long>(bytes);
  // Pageable memory may be used again as soon as the call returns. Pinned memory is read later.
  const bool is_read_now = goes_up && !is_pinned;
  machine().enqueue(resolved(stream), there.device,
                    [=, copy = stand_in::read_as_driver(from, is_read_now ? bytes : 0)] {
                      if (bytes > 0) std::memcpy(to, is_read_now ? copy.data() : from, bytes);
                    });
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  const std::lock_guard held(machine().lock);
  const stand_in::Allocation there = machine().block_at(from, (height - 1) * from_pitch + width);
  if (kind != cudaMemcpyDeviceToHost || width > to_pitch || width > from_pitch ||
      there.type == cudaMemoryTypeUnregistered)
    return cudaErrorInvalidValue;
  machine().bytes_down += static_cast<long>(width * height);
  machine().enqueue(resolved(stream), there.device, [=] {
    for (size_t row = 0; row < height; ++row)
      std::memcpy(static_cast<char*>(to) + row * to_pitch,
                  static_cast<const char*>(from) + row * from_pitch, width);
  });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  const std::lock_guard held(machine().lock);
  if (machine().block_at(to, bytes).type == cudaMemoryTypeUnregistered)
    return cudaErrorInvalidValue;
  machine().enqueue(resolved(stream), current, [=] { std::memset(to, byte, bytes); });
  return cudaSuccess;
}

// Streams

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  *stream = new CUstream_st{current, false, flags != cudaStreamNonBlocking};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard held(machine().lock);
  machine().finish([&](cudaStream_t other) { return other == stream; });
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  *device = resolved(stream)->device;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stand_in::is_forked()) return cudaErrorInitializationError;
  const std::lock_guard held(machine().lock);
  ++machine().waits;
  machine().finish(
      [&](cudaStream_t other) { return stand_in::are_in_order(other, resolved(stream)); });
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  if (stand_in::is_forked()) return cudaErrorInitializationError;
  const std::lock_guard held(machine().lock);
  ++machine().waits;
  machine().finish([](cudaStream_t stream) { return stream->device == current; });
  return cudaSuccess;
}

// Graphs, which hold only launches

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int /*mode*/) {
  if (!stream || stream->capture) return cudaErrorNotSupported;
  stream->capture = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = resolved(stream)->capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = std::exchange(resolved(stream)->capture, nullptr);
  return *graph ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t graph,
                                          unsigned /*flags*/) {
  *made = new CUgraph_st(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  if (resolved(stream)->capture) return cudaErrorNotSupported;
  const std::lock_guard held(machine().lock);
  ++machine().graphs;
  for (const auto& action : graph->launches) machine().enqueue(resolved(stream), current, action);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
