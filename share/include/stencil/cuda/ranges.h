// The iterations of a loop that fall to the calling thread. Each takes a stride of the whole grid,
// block or warp, so a launch of any size covers them all. A range ends before `end`.
#ifndef STENCIL_CUDA_RANGES_H
#define STENCIL_CUDA_RANGES_H
#pragma GCC system_header

#include <cuda_runtime.h>

namespace stencilcc {

inline constexpr unsigned warp_threads = 32;

// It counts in 64 bits, so that the stride past the last iteration cannot overflow.
class range {
 public:
  __device__ range(long first, long end, long step, long rank, long workers)
      : next_(first + rank * step), end_(end), stride_(workers * step), rises_(step > 0) {}

  __device__ range begin() const { return *this; }
  __device__ range end() const { return *this; }
  __device__ bool operator!=(const range&) const { return rises_ ? next_ < end_ : next_ > end_; }
  __device__ long operator*() const { return next_; }
  __device__ void operator++() { next_ += stride_; }

 private:
  long next_;
  long end_;
  long stride_;
  bool rises_;
};

#define STENCIL_RANGE_(name, rank, workers)                           \
  __device__ inline range name(long first, long end, long step = 1) { \
    return {first, end, step, rank, workers};                         \
  }
#define STENCIL_RANGES_(axis)                                                       \
  STENCIL_RANGE_(grid_##axis, long{blockIdx.axis} * blockDim.axis + threadIdx.axis, \
                 long{gridDim.axis} * blockDim.axis)                                \
  STENCIL_RANGE_(blocks_##axis, blockIdx.axis, gridDim.axis)                        \
  STENCIL_RANGE_(threads_##axis, threadIdx.axis, blockDim.axis)

STENCIL_RANGES_(x)
STENCIL_RANGES_(y)
STENCIL_RANGES_(z)
// A block is a whole number of warps wide where these are used.
STENCIL_RANGE_(warps, (long{blockIdx.x} * blockDim.x + threadIdx.x) / warp_threads,
               long{gridDim.x} * blockDim.x / warp_threads)
STENCIL_RANGE_(lanes, threadIdx.x % warp_threads, warp_threads)

#undef STENCIL_RANGES_
#undef STENCIL_RANGE_

// An array for each of a launch's threads. Their elements alternate, so that a warp's are
// neighbours.
template <class T>
class slab {
 public:
  slab(T* start, long threads) : start_(start), threads_(threads) {}

  __device__ slab own() const {
    const long block = (long{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    slab part = *this;
    part.start_ +=
        ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    return part;
  }
  __device__ T& operator[](long index) const { return start_[index * threads_]; }

 private:
  T* start_;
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
