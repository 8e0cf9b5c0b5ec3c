// The shape of a launch, and the launch itself.
#ifndef STENCIL_CUDA_LAUNCH_H
#define STENCIL_CUDA_LAUNCH_H
#pragma GCC system_header

#include "memory.h"
#include "ranges.h"

// The most blocks along an axis. A test may lower it, to make the threads go round their loops.
#ifndef STENCIL_MAX_BLOCKS
#define STENCIL_MAX_BLOCKS 0x7fffffff
#endif

namespace stencilcc {

struct shape {
  dim3 blocks;
  dim3 threads;

  long total() const {
    return long{blocks.x} * blocks.y * blocks.z * threads.x * threads.y * threads.z;
  }
};

inline shape one_thread() { return {dim3(1), dim3(1)}; }

inline shape block_for_each(dim3 threads, long x, long y = 1, long z = 1) {
  if (x <= 0 || y <= 0 || z <= 0) return {dim3(0), threads};
  const auto up_to = [](long count, long limit) {
    return static_cast<unsigned>(stencil_min(count, stencil_min(limit, STENCIL_MAX_BLOCKS)));
  };
  return {dim3(up_to(x, 0x7fffffff), up_to(y, 65535), up_to(z, 65535)), threads};
}

// Along an axis that is shorter than the block, the block gives its threads to the others.
inline shape thread_for_each(dim3 wanted, long x, long y = 1, long z = 1) {
  const auto fitted = [](long length, unsigned most) {
    unsigned threads = 1;
    while (threads < length && 2 * threads <= most) threads *= 2;
    return threads;
  };
  const unsigned all = wanted.x * wanted.y * wanted.z;
  dim3 threads(fitted(x, wanted.x));
  threads.y = fitted(y, all / threads.x);
  threads.z = fitted(z, stencil_min(all / (threads.x * threads.y), 64));
  threads.x = fitted(x, all / (threads.y * threads.z));
  const auto blocks = [](long length, unsigned each) {
    return length > 0 ? (length - 1) / each + 1 : 0;
  };
  return block_for_each(threads, blocks(x, threads.x), blocks(y, threads.y), blocks(z, threads.z));
}

inline shape warp_for_each(dim3 wanted, long x, long y = 1, long z = 1) {
  return thread_for_each(wanted, x * warp_threads, y, z);
}

// As an argument of a launch, asks for a slab with that many elements for each thread.
template <class T>
struct per_thread {
  explicit per_thread(long elements) : elements(stencil_max(elements, 1)) {}
  long elements;
};

namespace cuda {

// The slabs of one launch.
class slabs {
 public:
  template <class Other>
  void count(const Other&) {}
  template <class T>
  void count(const per_thread<T>& wish) {
    bytes_each_ += padded(wish);
  }

  // More threads than the device runs at once would only take more memory.
  void allocate(subject who, shape& size) {
    if (bytes_each_ == 0) return;
    constexpr long ample_bytes = 1L << 31;
    constexpr long ample_threads = 1L << 19;
    const long most = stencil_min(ample_threads, ample_bytes / bytes_each_);
    while (size.total() > most && halve(size)) continue;
    while (!(block_ = borrow(who, size.total() * bytes_each_)))
      if (!halve(size)) stop(who, "cannot allocate its threads' work space", "the GPU has no room");
    next_ = block_;
    threads_ = size.total();
  }

  template <class Other>
  const Other& take(const Other& argument) {
    return argument;
  }
  template <class T>
  slab<T> take(const per_thread<T>& wish) {
    T* const start = reinterpret_cast<T*>(next_);
    next_ += padded(wish) * threads_;
    return {start, threads_};
  }

  void release(subject who) {
    if (block_) give_back(who, block_);
  }

 private:
  // Down to one warp.
  static bool halve(shape& size) {
    unsigned* const lengths[] = {&size.blocks.z,  &size.blocks.y,  &size.blocks.x,
                                 &size.threads.z, &size.threads.y, &size.threads.x};
    for (unsigned* length : lengths) {
      if (*length <= (length == &size.threads.x ? warp_threads : 1)) continue;
      *length = (*length + 1) / 2;
      return true;
    }
    return false;
  }

  template <class T>
  static long padded(const per_thread<T>& wish) {
    return (wish.elements * static_cast<long>(sizeof(T)) + 15) / 16 * 16;
  }

  long bytes_each_ = 0;
  long threads_ = 0;
  char* block_ = nullptr;
  char* next_ = nullptr;
};

// With STENCIL_CUDA_WAIT=1 in the environment, a fault is found at the launch that made it.
inline bool waits_for_each_launch() {
  static const char* const setting = stencilcc_getenv("STENCIL_CUDA_WAIT");
  return setting && setting[0] == '1';
}

}  // namespace cuda

template <class... Parameters, class... Arguments>
void launch(stencil_entry* entry, const char* name, void (*kernel)(Parameters...), shape size,
            const Arguments&... arguments) {
  if (size.blocks.x == 0) return;
  cuda::slabs slabs;
  (slabs.count(arguments), ...);
  slabs.allocate(entry->kernel_, size);
  cudaLaunchConfig_t config{};
  config.gridDim = size.blocks;
  config.blockDim = size.threads;
  config.stream = cuda::stream;
  cuda::check(
      cudaLaunchKernelEx(&config, kernel, static_cast<Parameters>(slabs.take(arguments))...),
      entry->kernel_, name);
  slabs.release(entry->kernel_);
  if (cuda::waits_for_each_launch())
    cuda::check(cudaStreamSynchronize(cuda::stream), entry->kernel_, name);
}

}  // namespace stencilcc

#endif
