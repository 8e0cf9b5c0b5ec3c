// Where the backend's memory is.
#ifndef STENCIL_GRIDTOOLS_MEMORY_H
#define STENCIL_GRIDTOOLS_MEMORY_H
#pragma GCC system_header

#include <map>

#include "backend.h"
#include "calls.h"

namespace stencilcc {
namespace {

inline long blocks_of(long points, long block) { return (points + block - 1) / block; }

// A temporary has a block for each thread, or for each block of a GPU's grid. Each has a halo of up
// to three points a side, and its rows may be padded to 64 elements.
inline double level_size(long ni, long nj) {
  const auto size = [](long blocks, long i, long j) { return 1.0 * blocks * (i + 70) * (j + 6); };
#if STENCIL_ON_GPU
  return size(blocks_of(ni, 64) * blocks_of(nj, 8), 64, 8);
#elif STENCIL_NUMBER(STENCIL_BACKEND) == STENCIL_BACKEND_IS_naive
  return size(1, ni, nj);
#else
  const long threads = gridtools::thread_pool::get_max_threads(gridtools::thread_pool::omp());
  if (STENCIL_NUMBER(STENCIL_BACKEND) == STENCIL_BACKEND_IS_cpu_kfirst) return threads * 14.0 * 14;
  const long rows = blocks_of(nj, threads);
  return size(threads, blocks_of(ni, threads / blocks_of(nj, rows)), rows);
#endif
}

#if STENCIL_ON_GPU

inline int reach_of(const void* address) {
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) {
    cudaGetLastError();
    return stencil_for_host;
  }
  if (attributes.type == cudaMemoryTypeDevice) {
    // Another GPU's memory has a device pointer only under peer access.
    int current = 0;
    GT_CUDA_CHECK(cudaGetDevice(&current));
    return attributes.device == current || attributes.devicePointer ? stencil_for_stages : 0;
  }
  const bool is_shared =
      attributes.type == cudaMemoryTypeManaged ||
      (attributes.type == cudaMemoryTypeHost && attributes.devicePointer == address);
  return stencil_for_host | (is_shared ? stencil_for_stages : 0);
}

// Managed memory is slow to get, so it is kept for the next call, as GridTools keeps its own.
struct spare_blocks : std::multimap<unsigned long, void*> {
  ~spare_blocks() { release(); }
  void release() {
    for (const auto& block : *this) cudaFree(block.second);
    clear();
  }
};
thread_local spare_blocks spares;

inline void* allocate(unsigned long bytes) {
  if (const auto spare = spares.find(bytes); spare != spares.end())
    return spares.extract(spare).mapped();
  spares.release();
  void* start = nullptr;
  if (cudaMallocManaged(&start, bytes) == cudaSuccess) return start;
  cudaGetLastError();
  return nullptr;
}

inline void release(void* start, unsigned long bytes) { spares.emplace(bytes, start); }

// A grid has at most 65535 blocks along y, of eight rows each, and along z.
constexpr stencil_memory memory = {reach_of, allocate, release, level_size, 8 * 65535, 65535};

#else

inline int reach_of(const void*) { return stencil_for_host | stencil_for_stages; }
inline void* allocate(unsigned long bytes) { return __builtin_malloc(bytes); }
inline void release(void* start, unsigned long) { __builtin_free(start); }

constexpr stencil_memory memory = {reach_of,   allocate,    release,
                                   level_size, __INT_MAX__, __INT_MAX__};

#endif

}  // namespace
}  // namespace stencilcc

#endif
