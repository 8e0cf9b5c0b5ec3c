// Errors, the current device and the calling thread's stream.
#ifndef STENCIL_CUDA_DEVICES_H
#define STENCIL_CUDA_DEVICES_H
#pragma GCC system_header

#include <cuda_runtime.h>

#include "../guard.h"

// Every file of output for GPUs on ranks defines this: the rank's number among those of its node,
// or -1 while that is not known.
extern "C" __attribute__((__weak__)) int stencil_rank_on_node();

namespace stencilcc::cuda {

// What a failure is reported under: one of the user's kernels, or a function of device.h.
using subject = const char*;

[[noreturn]] inline void stop(subject who, const char* what, const char* why) {
  stencilcc_dprintf(2, "stencilcc: error: %s: %s: %s\n", who, what, why);
  __builtin_abort();
}

inline void check(cudaError_t status, subject who, const char* what) {
  if (status != cudaSuccess) stop(who, what, cudaGetErrorString(status));
}

// Of the process that first asked.
inline bool is_forked_child() {
  static const int parent = stencilcc_process();
  return stencilcc_process() != parent;
}

// Null if there is a device.
inline const char* why_no_device() {
  if (is_forked_child()) return "CUDA does not work in a forked child";
  static const cudaError_t status = [] {
    int count = 0;
    return cudaGetDeviceCount(&count);
  }();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

inline int current_device(subject who) {
  int device = 0;
  check(cudaGetDevice(&device), who, "cannot find the GPU");
  return device;
}

// Makes a device the current one for as long as this lives.
class on_device {
 public:
  on_device(subject who, int device) : who_(who), before_(current_device(who)) {
    if (device != before_) check(cudaSetDevice(device), who, "cannot switch to an array's GPU");
  }
  on_device(const on_device&) = delete;
  on_device& operator=(const on_device&) = delete;
  ~on_device() {
    if (current_device(who_) != before_) check(cudaSetDevice(before_), who_, "cannot switch back");
  }

 private:
  subject who_;
  int before_;
};

inline constexpr int no_device = -1;

// What the thread has given to stencil_use_stream.
inline thread_local cudaStream_t chosen_stream = nullptr;
inline thread_local int device_of_stream = no_device;  // For the streams that every device has.

// A launch fails in another device's stream, so there the null stream takes its place.
inline cudaStream_t stream() {
  const bool fits = device_of_stream == no_device || device_of_stream == current_device("CUDA");
  return fits ? chosen_stream : nullptr;
}

// The ranks of a node take its GPUs in turn, each thread when it first needs one. Not so if the
// program has shown which it wants: by a stream, by another current device, or as `is_chosen` says.
inline void choose_gpu_of_rank(subject who, bool is_chosen = false) {
  static thread_local bool is_settled = false;
  if (!stencil_rank_on_node || is_settled) return;
  const int rank = stencil_rank_on_node();
  is_chosen = is_chosen || device_of_stream != no_device || current_device(who) != 0;
  is_settled = is_chosen || rank >= 0;
  if (is_chosen || rank <= 0) return;
  int count = 0;
  check(cudaGetDeviceCount(&count), who, "cannot count the GPUs");
  check(cudaSetDevice(rank % count), who, "cannot switch to the rank's GPU");
}

inline constexpr const char* late_failure =
    "a kernel failed, here or earlier (STENCIL_CUDA_WAIT=1 in the environment finds which)";

inline void wait(subject who) { check(cudaStreamSynchronize(stream()), who, late_failure); }

// Waits for all of a device's streams. Those of two devices are never in order with each other.
inline void wait_for_device(subject who, int device) {
  const on_device there(who, device);
  check(cudaDeviceSynchronize(), who, late_failure);
}

inline void use_stream(cudaStream_t chosen) {
  const subject who = "stencil_use_stream";
  int device = current_device(who);
  const bool is_everywhere = !chosen || chosen == cudaStreamLegacy || chosen == cudaStreamPerThread;
#if CUDART_VERSION >= 13000
  if (!is_everywhere) check(cudaStreamGetDevice(chosen, &device), who, "cannot find its GPU");
#endif
  const int owner = is_everywhere ? no_device : device;
  if (chosen == chosen_stream && owner == device_of_stream) return;
  // The old stream may be gone, so its whole device is waited for.
  if (device_of_stream != no_device && device_of_stream != device)
    wait_for_device(who, device_of_stream);
  wait_for_device(who, device);
  chosen_stream = chosen;
  device_of_stream = owner;
}

}  // namespace stencilcc::cuda

#endif
