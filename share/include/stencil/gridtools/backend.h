// Includes GridTools, with the backend that STENCIL_BACKEND names.
#ifndef STENCIL_GRIDTOOLS_BACKEND_H
#define STENCIL_GRIDTOOLS_BACKEND_H
#pragma GCC system_header

#if __cplusplus < 201703L
#error "GridTools needs C++17 or later"
#endif
#if !__has_include(<gridtools/stencil/cartesian.hpp>)
#error "GridTools is not on the include path; see `stencilcc --cflags --target gridtools`"
#elif !__has_include(<gridtools/common/const_ptr_deref.hpp>)
#error "this GridTools is too old, and may fuse stages wrongly; use 2.3.9 or later"
#endif

#ifndef STENCIL_BACKEND
#define STENCIL_BACKEND cpu_ifirst
#endif

#define STENCIL_BACKEND_IS_cpu_ifirst 1
#define STENCIL_BACKEND_IS_cpu_kfirst 2
#define STENCIL_BACKEND_IS_naive 3
#define STENCIL_BACKEND_IS_gpu 4
#define STENCIL_NUMBER_(name) STENCIL_BACKEND_IS_##name
#define STENCIL_NUMBER(name) STENCIL_NUMBER_(name)
#define STENCIL_ON_GPU (STENCIL_NUMBER(STENCIL_BACKEND) == STENCIL_BACKEND_IS_gpu)

#include <gridtools/stencil/cartesian.hpp>
#include <gridtools/stencil/global_parameter.hpp>
#include <gridtools/stencil/positional.hpp>

#if STENCIL_NUMBER(STENCIL_BACKEND) == STENCIL_BACKEND_IS_cpu_ifirst
#include <gridtools/stencil/cpu_ifirst.hpp>
#define STENCIL_BACKEND_TYPE cpu_ifirst<>
#elif STENCIL_NUMBER(STENCIL_BACKEND) == STENCIL_BACKEND_IS_cpu_kfirst
#include <gridtools/stencil/cpu_kfirst.hpp>
#define STENCIL_BACKEND_TYPE cpu_kfirst<>
#elif STENCIL_NUMBER(STENCIL_BACKEND) == STENCIL_BACKEND_IS_naive
#include <gridtools/stencil/naive.hpp>
#define STENCIL_BACKEND_TYPE naive
#elif STENCIL_ON_GPU
#ifndef __CUDACC__
#error "the gpu backend needs a CUDA compiler: nvcc -x cu"
#endif
#include <gridtools/stencil/gpu.hpp>
#define STENCIL_BACKEND_TYPE gpu<>
#else
#error "STENCIL_BACKEND must be cpu_ifirst, cpu_kfirst, naive or gpu"
#endif

// The files of one program may have different backends, so each has its own copy of all this.
namespace stencilcc {
namespace {

using backend_t = gridtools::stencil::STENCIL_BACKEND_TYPE;

// The host goes on only when the results are there.
inline void wait() {
#if STENCIL_ON_GPU
  GT_CUDA_CHECK(cudaDeviceSynchronize());
#endif
}

}  // namespace
}  // namespace stencilcc

#endif
