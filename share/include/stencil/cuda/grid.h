// What a kernel's thread knows of its launch: which iterations fall to it, and its own arrays.
#ifndef STENCIL_CUDA_GRID_H
#define STENCIL_CUDA_GRID_H
#pragma GCC system_header

#include <cuda_runtime.h>

#include <type_traits>

// The slabs of a block, where a launch has them on the chip.
alignas(16) extern __shared__ char stencil_slabs_on_chip[];

namespace stencilcc {

inline constexpr unsigned warp_threads = 32;

// It counts in 64 bits, so that the stride past the last iteration cannot overflow.
class range {
 public:
  __device__ range(long first, long end, long stride) : next_(first), end_(end), stride_(stride) {}

  __device__ range begin() const { return *this; }
  __device__ range end() const { return *this; }
  __device__ bool operator!=(const range&) const {
    return stride_ > 0 ? next_ < end_ : next_ > end_;
  }
  __device__ long operator*() const { return next_; }
  __device__ void operator++() { next_ += stride_; }

 private:
  long next_;
  long end_;
  long stride_;
};

// Where one part of a grid starts along an axis, in threads, warps or blocks.
struct origin {
  origin() = default;
  __host__ __device__ origin(long first)
      : wide(first), narrow(first < 1L << 31 ? first : 1L << 31) {}

  long wide;
  long narrow;  // The same, up to 2^31. It leaves no padding, so launches compare as bytes.
};

// One of the threads, warps or blocks that share out a loop. A loop ends before `end`.
struct worker {
  origin part;
  unsigned place;  // Within the part.
  long workers;    // In the whole grid.

  // Where there is a worker for each iteration: whether this one has any, and which.
  template <class Counter, class First, class End>
  __device__ bool takes(Counter& counter, First first, End end, long step = 1) const {
    if constexpr (std::is_same_v<decltype(counter + first + end), int>) {
      if (step == 1 && static_cast<unsigned>(first) < 1u << 30) {
        // The sum fits, and is beyond any int if the origin was cut short.
        const unsigned own = first + static_cast<unsigned>(part.narrow) + place;
        counter = static_cast<Counter>(own);
        return own < static_cast<unsigned>(end < 0 ? 0 : end);
      }
    }
    const long own = static_cast<long>(first) + (part.wide + place) * step;
    counter = static_cast<Counter>(own);
    return step > 0 ? own < static_cast<long>(end) : own > static_cast<long>(end);
  }

  // Where there may be more iterations than workers.
  __device__ range share(long first, long end, long step = 1) const {
    return {first + (part.wide + place) * step, end, workers * step};
  }
};

// The first parameter of each kernel. The host launches a large grid in several parts, each with
// at most 2^30 threads along an axis.
struct grid {
  origin first_block[3];  // Of this part, along x, y and z.
  origin first_thread[3];
  long blocks[3];  // Of the whole grid.

#define STENCIL_AXIS_(axis, n)                                                                  \
  __device__ worker axis() const {                                                              \
    return {first_thread[n], blockIdx.axis * blockDim.axis + threadIdx.axis,                    \
            blocks[n] * blockDim.axis};                                                         \
  }                                                                                             \
  __device__ worker block_##axis() const { return {first_block[n], blockIdx.axis, blocks[n]}; } \
  __device__ worker thread_##axis() const { return {0, threadIdx.axis, blockDim.axis}; }
  STENCIL_AXIS_(x, 0)
  STENCIL_AXIS_(y, 1)
  STENCIL_AXIS_(z, 2)
#undef STENCIL_AXIS_

  // A block is a whole number of warps wide where these are used.
  __device__ worker warp() const {
    const worker thread = x();
    return {thread.part.wide / warp_threads, thread.place / warp_threads,
            thread.workers / warp_threads};
  }
  __device__ worker lane() const { return {0, threadIdx.x % warp_threads, warp_threads}; }
};

// Stands before a column's sweep. Unrolled, it would take more registers and leave fewer threads.
#ifdef __CUDA_ARCH__
#define STENCIL_ROLLED _Pragma("unroll 1")
#else
#define STENCIL_ROLLED
#endif

// An array for each thread of a block, or else of one part of a grid. Their elements alternate, so
// that a warp's are neighbours.
template <class T>
class slab {
 public:
  using element = T;

  // Without a `block` of the device's memory, `offset` is into the chip's.
  slab(char* block, long offset, long threads)
      : start_(block), offset_(offset), threads_(threads) {}

  __device__ slab own() const {
    const long block =
        start_ ? (long{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x : 0;
    const long thread =
        ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    slab part = *this;
    part.start_ = (start_ ? start_ : stencil_slabs_on_chip) + offset_ + thread * sizeof(T);
    return part;
  }
  __device__ T& operator[](long index) const {
    return reinterpret_cast<T*>(start_)[index * threads_];
  }

 private:
  char* start_;
  long offset_;
  long threads_;
};

template <class T>
__device__ void swap(slab<T>& a, slab<T>& b) {
  const slab<T> held = a;
  a = b;
  b = held;
}

}  // namespace stencilcc

#endif
