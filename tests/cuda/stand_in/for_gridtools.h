// What GridTools' GPU backend needs beside the stand-in. With STAND_IN_ALL_MANAGED, the host's
// memory passes for managed memory, so that a program need not know of CUDA.
#pragma once

#include <array>

#include "cuda_runtime.h"

#define __CUDACC__
#define cudaGetErrorName cudaGetErrorString
#define cudaFuncSetAttribute(...) cudaSuccess

struct int2;
struct int4;
struct uint2;
struct uint4;
struct float2;
struct float4;
struct double2;

template <class T>
cudaError_t cudaMalloc(T** block, size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(block), bytes);
}

#ifdef STAND_IN_ALL_MANAGED
#define cudaPointerGetAttributes(attributes, pointer) \
  ((attributes)->type = cudaMemoryTypeManaged, cudaSuccess)
#endif

namespace stand_in {

alignas(double) inline std::array<char, 48 << 10> shared_memory;

// In the place of `kernel<<<blocks, threads, bytes, stream>>>(arguments...)`.
template <class Function, class... Arguments>
void launch_with(dim3 blocks, dim3 threads, size_t bytes, cudaStream_t stream, Function kernel,
                 Arguments... arguments) {
  if (bytes > shared_memory.size() || launch({blocks, threads, 0, stream}, new KernelOf([=] {
                                               kernel(arguments...);
                                             })) != cudaSuccess)
    abort();
}

}  // namespace stand_in
