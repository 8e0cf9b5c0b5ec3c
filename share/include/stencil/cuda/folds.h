// Combines the partial results of a reduction in the source's order, by a tree whose shape depends
// on their number alone.
#ifndef STENCIL_CUDA_FOLDS_H
#define STENCIL_CUDA_FOLDS_H
#pragma GCC system_header

#include "launch.h"
#include "numbers.h"

namespace stencilcc {

#define STENCIL_OPERATION_(name, result)  \
  struct name {                           \
    template <class T>                    \
    __device__ static T apply(T a, T b) { \
      return static_cast<T>(result);      \
    }                                     \
  };
STENCIL_OPERATION_(sum, a + b)
STENCIL_OPERATION_(product, 1u * a * b)  // Short unsigned numbers must not overflow as ints.
STENCIL_OPERATION_(bit_and, a& b)
STENCIL_OPERATION_(bit_or, a | b)
STENCIL_OPERATION_(bit_xor, a ^ b)
STENCIL_OPERATION_(least, b < a ? b : a)
STENCIL_OPERATION_(greatest, a < b ? b : a)
#undef STENCIL_OPERATION_

// Where one of two values is a NaN, the source keeps the earlier, takes the later, or ignores it.
enum on_nan { keeps_nan, takes_nan, ignores_nan };
// Of +0 and -0.
enum on_tie { first_of_equals, last_of_equals };

template <bool greatest, on_nan nan, on_tie tie>
struct extreme {
  template <class T>
  __device__ static T apply(T a, T b) {
    if (a == b) return tie == last_of_equals ? b : a;
    if (a != a || b != b) return nan == takes_nan || (nan == ignores_nan && a != a) ? b : a;
    return (a < b) == greatest ? b : a;
  }

  template <class T>
  __device__ static T identity() {
    return nan == ignores_nan ? T(NAN) : greatest ? T(-INFINITY) : T(INFINITY);
  }
};
template <on_nan nan, on_tie tie>
using least_number = extreme<false, nan, tie>;
template <on_nan nan, on_tie tie>
using greatest_number = extreme<true, nan, tie>;

namespace cuda {

// What some neighbouring iterations have met. An update that takes a NaN forgets all before it.
enum : int { met_nothing = 0, met_numbers = 1, met_nan = 3 };

template <class T>
struct part {
  T value;
  int met;
};

template <class Operation, class T>
__device__ part<T> joined(part<T> a, part<T> b) {
  if (b.met == met_nothing) return a;
  if (a.met == met_nothing || b.met == met_nan) return b;
  return {Operation::apply(a.value, b.value), a.met};
}

// The first lane gets the result. Unless `varies`, all lanes have met the same.
template <class Operation, bool varies, class T>
__device__ part<T> joined_by_warp(part<T> own) {
  for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
    const part<T> next = {static_cast<T>(__shfl_down_sync(~0u, +own.value, distance)),
                          varies ? __shfl_down_sync(~0u, own.met, distance) : own.met};
    own = joined<Operation>(own, next);
  }
  return own;
}

// Adds a round of neighbouring points, one in each lane, to what the lanes hold. Only a -0, or a
// NaN that is taken, makes the order of an extreme's terms matter. So each lane keeps its own
// extreme until the warp meets one of those. Then all is folded in order into the first lane, whose
// value therefore comes before the others'.
template <class Operation, bool varies, class T>
__device__ part<T> joined_with_round(part<T> held, part<T> point) {
  if (!__any_sync(~0u, point.met == met_nan || (point.value == 0 && signbit(point.value))))
    return joined<Operation>(held, point);
  const part<T> earlier = joined_by_warp<Operation, varies>(held);
  const part<T> all = joined<Operation>(earlier, joined_by_warp<Operation, varies>(point));
  if (threadIdx.x % warp_threads == 0) return all;
  return {Operation::template identity<T>(), varies ? met_nothing : met_numbers};
}

inline constexpr int fold_threads = 256;
inline constexpr long fold_each = 8;
inline constexpr long fold_group = fold_threads * fold_each;

// Each block folds a group of parts, `stride` apart, into the first. The last group goes into the
// total.
template <class Operation, class Total, class T>
__global__ void __launch_bounds__(fold_threads)
    fold_kernel(grid grid, Total* total, long count, long stride, T* values, int* met) {
  __shared__ part<T> of_warps[fold_threads / warp_threads];
  if (long first; grid.block_x().takes(first, 0, count, fold_group)) {
    part<T> own = {T(), met_nothing};
    const long begin = first + threadIdx.x * fold_each;
    for (long n = begin; n < begin + fold_each && n < count; ++n)
      own =
          joined<Operation>(own, part<T>{values[n * stride], met ? met[n * stride] : met_numbers});
    own = joined_by_warp<Operation, true>(own);
    if (threadIdx.x % warp_threads == 0) of_warps[threadIdx.x / warp_threads] = own;
    __syncthreads();
    if (threadIdx.x == 0) {
      for (unsigned warp = 1; warp < fold_threads / warp_threads; ++warp)
        own = joined<Operation>(own, of_warps[warp]);
      values[first * stride] = own.value;
      if (met) met[first * stride] = own.met;
      if (count <= fold_group)
        *total = static_cast<Total>(
            joined<Operation>(part<T>{static_cast<T>(*total), met_numbers}, own).value);
    }
  }
}

}  // namespace cuda

// All of a warp's threads call these, each with the result of its own point.
template <class Operation, class T>
__device__ void fold_round(T* held, T value) {
  *held = cuda::joined_with_round<Operation, false, T>({*held, cuda::met_numbers},
                                                       {value, cuda::met_numbers})
              .value;
}

template <class Operation, class T>
__device__ void fold_round(T* held, T value, int* held_met, int met) {
  const auto all = cuda::joined_with_round<Operation, true, T>({*held, *held_met}, {value, met});
  *held = all.value;
  *held_met = all.met;
}

// And these, each with the result of its own iterations.
template <class Operation, class T>
__device__ void fold_warp(T* result, T value) {
  const auto all = cuda::joined_by_warp<Operation, false>(cuda::part<T>{value, cuda::met_numbers});
  if (threadIdx.x % warp_threads == 0) *result = all.value;
}

template <class Operation, class T>
__device__ void fold_warp(T* result, T value, int* result_met, int met) {
  const auto all = cuda::joined_by_warp<Operation, true>(cuda::part<T>{value, met});
  if (threadIdx.x % warp_threads != 0) return;
  *result = all.value;
  *result_met = all.met;
}

// Folds the warps' results, which it overwrites, into the total.
template <class Operation, class Total, class T>
void fold(stencil_entry* entry, Total* total, long count, T* values, int* met = nullptr) {
  for (long stride = 1; count > 0; stride *= cuda::fold_group) {
    const long groups = (count - 1) / cuda::fold_group + 1;
    launch(entry, "the last steps of a reduction", cuda::fold_kernel<Operation, Total, T>,
           block_for_each(dim3(cuda::fold_threads), groups), total, count, stride, values, met);
    count = groups > 1 ? groups : 0;
  }
}

}  // namespace stencilcc

#endif
