// The shape of a launch, and the launch itself.
#ifndef STENCIL_CUDA_LAUNCH_H
#define STENCIL_CUDA_LAUNCH_H
#pragma GCC system_header

#include <type_traits>
#include <utility>

#include "grid.h"
#include "memory.h"
#include "replay.h"

// The most blocks along an axis of one launch. A test may lower it, to have small grids cut too.
#ifndef STENCIL_MAX_BLOCKS
#define STENCIL_MAX_BLOCKS (1 << 20)
#endif

namespace stencilcc {

// A grid of any size.
struct shape {
  long blocks[3];
  dim3 threads;
  bool may_reshape = false;  // Its kernel would run as well in blocks of fewer warps.
};

inline shape one_thread() { return {{1, 1, 1}, dim3(1)}; }

inline shape block_for_each(dim3 threads, long x, long y = 1, long z = 1) {
  return {{x, y, z}, threads};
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
  return {{blocks(x, threads.x), blocks(y, threads.y), blocks(z, threads.z)}, threads, true};
}

inline shape warp_for_each(dim3 wanted, long x, long y = 1, long z = 1) {
  return thread_for_each(wanted, x * warp_threads, y, z);
}

// As an argument of a launch, asks for a slab with that many elements for each thread.
struct per_thread {
  explicit per_thread(long elements) : elements(stencil_max(elements, 1)) {}
  long elements;
};

namespace cuda {

// The slabs of one launch.
class slabs {
 public:
  template <class Parameter, class Argument>
  void count(const Argument& argument) {
    if constexpr (std::is_same_v<Argument, per_thread>) bytes_each_ += padded<Parameter>(argument);
  }

  // Gives the grid blocks whose slabs fit the chip's shared memory, if a multiprocessor can then
  // still run half of its threads. With fewer, too few loads are under way to keep the memory busy.
  void try_on_chip(subject who, shape& whole) {
    constexpr long most_for_block = 48 << 10, kept_for_block = 1 << 10,
                   least_threads = 32 * warp_threads;
    if (bytes_each_ == 0 || !whole.may_reshape) return;
    int room = 0;
    check(cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerMultiprocessor,
                                 current_device(who)),
          who, "cannot find the size of the GPU's shared memory");
    shape cut = whole;
    unsigned* const sides[] = {&cut.threads.x, &cut.threads.y, &cut.threads.z};
    for (int axis = 2; axis >= 0; --axis)
      while (*sides[axis] > 1 && threads_in(cut.threads) > warp_threads &&
             threads_in(cut.threads) * bytes_each_ > room / 16)
        *sides[axis] /= 2, cut.blocks[axis] *= 2;
    const long threads = threads_in(cut.threads), bytes = threads * bytes_each_;
    if (bytes > most_for_block || room / (bytes + kept_for_block) * threads < least_threads) return;
    whole = cut;
    threads_ = threads;
    bytes_on_chip_ = bytes;
  }

  long bytes_on_chip() const { return bytes_on_chip_; }

  // Makes the part smaller until its slabs fit. More threads than the device runs at once would
  // only take more memory.
  void allocate(subject who, shape& part) {
    if (!are_borrowed()) return;
    constexpr long ample_bytes = 1L << 31;
    constexpr long ample_threads = 1L << 19;
    const long most = stencil_min(ample_threads, ample_bytes / bytes_each_);
    for (long& blocks : part.blocks) blocks = stencil_min(blocks, ample_threads);
    while (threads_in(part) > most && halve(part)) continue;
    while (!(block_ = borrow(who, threads_in(part) * bytes_each_)))
      if (!halve(part)) stop(who, "cannot allocate its threads' work space", "the GPU has no room");
    threads_ = threads_in(part);
  }

  // Before the arguments of each part are taken.
  void rewind() { next_ = 0; }

  // The argument as the kernel's parameter. The host has complex numbers of other types.
  template <class Parameter, class Argument>
  Parameter take(const Argument& argument) {
    if constexpr (std::is_same_v<Argument, per_thread>) {
      const long offset = next_;
      next_ += padded<Parameter>(argument) * threads_;
      return {block_, offset, threads_};
    } else if constexpr (std::is_pointer_v<Parameter>) {
      return reinterpret_cast<Parameter>(argument);
    } else {
      return static_cast<Parameter>(argument);
    }
  }

  bool are_borrowed() const { return bytes_each_ > 0 && bytes_on_chip_ == 0; }

  void release(subject who) {
    if (block_) give_back(who, block_);
  }

 private:
  static long threads_in(dim3 block) { return block.x * block.y * block.z; }
  static long threads_in(const shape& part) {
    return part.blocks[0] * part.blocks[1] * part.blocks[2] * threads_in(part.threads);
  }

  static bool halve(shape& part) {
    for (int axis = 2; axis >= 0; --axis) {
      if (part.blocks[axis] == 1) continue;
      part.blocks[axis] = (part.blocks[axis] + 1) / 2;
      return true;
    }
    return false;
  }

  template <class Slab>
  static long padded(const per_thread& wish) {
    return (wish.elements * static_cast<long>(sizeof(typename Slab::element)) + 15) / 16 * 16;
  }

  long bytes_each_ = 0;
  long bytes_on_chip_ = 0;  // Of each block.
  long threads_ = 0;
  char* block_ = nullptr;
  long next_ = 0;
};

// With STENCIL_CUDA_WAIT=1 in the environment, a fault is found at the launch that made it.
inline bool waits_for_each_launch() {
  static const char* const setting = stencilcc_getenv("STENCIL_CUDA_WAIT");
  return setting && setting[0] == '1';
}

// Makes one launch, or hands it to the loop that is being replayed.
template <class... Parameters>
void submit(subject who, const char* name, replay* loop, cudaLaunchConfig_t config,
            void (*kernel)(Parameters...), Parameters... arguments) {
  const auto issue = [=](cudaStream_t into) {
    cudaLaunchConfig_t own = config;
    own.stream = into;
    check(cudaLaunchKernelEx(&own, kernel, arguments...), who, name);
  };
  if (!loop) return issue(stream());
  loop->submit(issue, kernel, config.gridDim, config.blockDim, config.dynamicSmemBytes,
               arguments...);
}

}  // namespace cuda

#define STENCIL_LAUNCH(kernel, ...) stencilcc::launch(&entry, #kernel, kernel, __VA_ARGS__)

// Launches the grid in parts if it is larger than CUDA allows, or than its slabs have room for.
template <class... Parameters, class... Arguments>
void launch(stencil_entry* entry, const char* name, void (*kernel)(grid, Parameters...),
            shape whole, const Arguments&... arguments) {
  if (whole.blocks[0] <= 0 || whole.blocks[1] <= 0 || whole.blocks[2] <= 0) return;
  cuda::slabs slabs;
  (slabs.count<Parameters>(arguments), ...);
  slabs.try_on_chip(entry->kernel_, whole);
  const auto [x, y, z] = whole.blocks;
  constexpr long most_x = STENCIL_MAX_BLOCKS, most_y_z = stencil_min(most_x, 65535);
  shape part = {{stencil_min(x, most_x), stencil_min(y, most_y_z), stencil_min(z, most_y_z)},
                whole.threads};
  cuda::replay* loop = cuda::replay::active;
  if (loop && (slabs.are_borrowed() || cuda::waits_for_each_launch()))
    std::exchange(loop, nullptr)->interrupt();
  slabs.allocate(entry->kernel_, part);
  cudaLaunchConfig_t config{};
  config.blockDim = whole.threads;
  config.dynamicSmemBytes = slabs.bytes_on_chip();

  for (long k = 0; k < z; k += part.blocks[2])
    for (long j = 0; j < y; j += part.blocks[1])
      for (long i = 0; i < x; i += part.blocks[0]) {
        config.gridDim =
            dim3(stencil_min(part.blocks[0], x - i), stencil_min(part.blocks[1], y - j),
                 stencil_min(part.blocks[2], z - k));
        const dim3 each = whole.threads;
        const grid where = {{i, j, k}, {i * each.x, j * each.y, k * each.z}, {x, y, z}};
        slabs.rewind();
        cuda::submit(entry->kernel_, name, loop, config, kernel, where,
                     slabs.take<Parameters>(arguments)...);
      }
  slabs.release(entry->kernel_);
  if (cuda::waits_for_each_launch())
    cuda::check(cudaStreamSynchronize(cuda::stream()), entry->kernel_, name);
}

}  // namespace stencilcc

#endif
