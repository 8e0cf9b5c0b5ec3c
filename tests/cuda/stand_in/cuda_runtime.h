// Stands in for CUDA, so that a host compiler can build and run the emitted code.
//
// There are two devices. Work is queued in its stream, and done only when the host waits for it, or
// for something that CUDA orders after it. A device's memory is apart from the host's and from the
// other's, and AddressSanitizer reports any use of it from there. From the environment:
//   STAND_IN_ORDER=backward   runs blocks and threads last first
//   STAND_IN_BYTES=N          limits the devices' memory; with 0 there is no device
//   STAND_IN_POOLS=0          leaves the devices without memory pools
//   STAND_IN_SHARED=0         leaves them without shared memory for slabs
//   STAND_IN_MANAGED=0        leaves them without managed memory
//   STAND_IN_COUNTS=1         prints the launches, graphs, waits and copied bytes at exit
#pragma once

// These two put the overloads into the global namespace, where nvcc has them.
#include <math.h>    // NOLINT(modernize-deprecated-headers)
#include <stdlib.h>  // NOLINT(modernize-deprecated-headers)

#include <cassert>
#include <cstring>
#include <type_traits>

#define CUDART_VERSION 13000
#define __global__
#define __device__
#define __host__
#define __shared__ thread_local
#define __launch_bounds__(threads)
#define __syncthreads() stand_in::meet_block(__LINE__)

struct dim3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorInitializationError,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorNoDevice,
  cudaErrorInvalidDevice,
  cudaErrorInvalidResourceHandle,
  cudaErrorNotSupported,
  cudaErrorCudartUnloading
};
enum cudaMemcpyKind {
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};
enum { cudaMemAllocationTypePinned, cudaMemLocationTypeDevice, cudaMemPoolAttrReleaseThreshold };
enum { cudaDevAttrMemoryPoolsSupported, cudaDevAttrMaxSharedMemoryPerMultiprocessor };
enum { cudaStreamDefault, cudaStreamNonBlocking };
enum { cudaStreamCaptureModeRelaxed };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
using cudaStream_t = struct CUstream_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = cudaGraph_t;
using cudaMemPool_t = struct CUmemPoolHandle_st*;

// Both stand for the null stream.
inline constexpr CUstream_st *cudaStreamLegacy = nullptr, *cudaStreamPerThread = nullptr;

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
  void* devicePointer;
};
struct cudaMemPoolProps {
  int allocType;
  struct {
    int type, id;
  } location;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int device);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);
cudaError_t cudaMalloc(void** block, size_t bytes);
cudaError_t cudaMallocManaged(void** block, size_t bytes);

cudaError_t cudaMallocHost(void** block, size_t bytes);
cudaError_t cudaFreeHost(void* block);
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream);
cudaError_t cudaHostRegister(void* block, size_t bytes, unsigned flags);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMallocFromPoolAsync(void** block, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFree(void* block);
cudaError_t cudaFreeAsync(void* block, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int mode);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t graph, unsigned flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);

inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return cudaGraphDestroy(graph); }

inline cudaError_t cudaGetLastError() { return cudaSuccess; }

inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, int /*which*/, void* /*value*/) {
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpyAsync(to, from, bytes, kind, nullptr);
  return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}

namespace stand_in {

struct Kernel {
  virtual ~Kernel() = default;
  virtual void run_thread() const = 0;
};

// Takes the kernel over.
cudaError_t launch(const cudaLaunchConfig_t& config, const Kernel* kernel);
// Stops the program if a kernel is given the host's memory.
void check_argument(const void* pointer);
void meet_block(int line);
unsigned long shuffle_down(unsigned long bits, unsigned distance);
bool any_in_warp(bool holds);

template <class Body>
struct KernelOf : Kernel {
  explicit KernelOf(const Body& body) : body(body) {}
  void run_thread() const override { body(); }
  Body body;
};

}  // namespace stand_in

template <class T>
T __shfl_down_sync(unsigned /*mask*/, T value, unsigned distance) {
  unsigned long bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = stand_in::shuffle_down(bits, distance);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// Threads take turns only where they meet, so each of these is atomic as it stands.
#define STAND_IN_ATOMIC(name, result)                                                  \
  inline unsigned long long name(unsigned long long* held, unsigned long long value) { \
    const unsigned long long old = *held;                                              \
    *held = (result);                                                                  \
    return old;                                                                        \
  }
STAND_IN_ATOMIC(atomicAdd, old + value)
STAND_IN_ATOMIC(atomicXor, old ^ value)
STAND_IN_ATOMIC(atomicMax, old < value ? value : old)

inline unsigned long long atomicCAS(unsigned long long* held, unsigned long long expected,
                                    unsigned long long value) {
  const unsigned long long old = *held;
  if (old == expected) *held = value;
  return old;
}

inline int __any_sync(unsigned /*mask*/, int holds) { return stand_in::any_in_warp(holds != 0); }

template <class... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Parameters... arguments) {
  [[maybe_unused]] const auto check = [](auto argument) {
    if constexpr (std::is_pointer_v<decltype(argument)>) stand_in::check_argument(argument);
  };
  (check(arguments), ...);
  return stand_in::launch(*config, new stand_in::KernelOf([=] { kernel(arguments...); }));
}
