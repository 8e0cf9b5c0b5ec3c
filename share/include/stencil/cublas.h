// The kernels of catalogs/cublas.json: cuBLAS's functions under the operations' signatures.
#ifndef STENCIL_CUBLAS_H
#define STENCIL_CUBLAS_H
#pragma GCC system_header

#include <cublas_v2.h>

#include "catalog.h"

namespace stencilcc::cublas {

inline void check(cublasStatus_t status, const char* what) {
  if (status != CUBLAS_STATUS_SUCCESS) cuda::stop("cuBLAS", what, cublasGetStatusString(status));
}

// One for each thread and GPU. Never destroyed, as CUDA may have shut down by then.
inline cublasHandle_t handle_for(void* stream) {
  static thread_local std::map<int, cublasHandle_t> handles;
  cublasHandle_t& handle = handles[cuda::current_device("cuBLAS")];
  if (!handle) check(cublasCreate(&handle), "cannot start");
  check(cublasSetStream(handle, static_cast<cudaStream_t>(stream)), "cannot take the stream");
  return handle;
}

inline cublasOperation_t transposed_if(bool is_so) { return is_so ? CUBLAS_OP_T : CUBLAS_OP_N; }

}  // namespace stencilcc::cublas

// cuBLAS stores matrices by columns, and so sees each of ours transposed. It computes the transpose
// of a product, from those of b and a.
#define STENCIL_CUBLAS_KERNELS_(real, gemm, gemv, dot)                                            \
  inline void stencil_lib_##gemm(void* stream_, int, int trans_a_, int trans_b_, int m_, int n_,  \
                                 int k_, real alpha_, const real* a_, int lda_, const real* b_,   \
                                 int ldb_, real beta_, real* c_, int ldc_) {                      \
    using namespace stencilcc::cublas;                                                            \
    check(gemm(handle_for(stream_), transposed_if(trans_b_ == stencil_trans),                     \
               transposed_if(trans_a_ == stencil_trans), n_, m_, k_, &alpha_, b_, ldb_, a_, lda_, \
               &beta_, c_, ldc_),                                                                 \
          #gemm);                                                                                 \
  }                                                                                               \
  inline void stencil_lib_##gemv(void* stream_, int, int trans_, int m_, int n_, real alpha_,     \
                                 const real* a_, int lda_, const real* x_, int incx_, real beta_, \
                                 real* y_, int incy_) {                                           \
    using namespace stencilcc::cublas;                                                            \
    check(gemv(handle_for(stream_), transposed_if(trans_ != stencil_trans), n_, m_, &alpha_, a_,  \
               lda_, x_, incx_, &beta_, y_, incy_),                                               \
          #gemv);                                                                                 \
  }                                                                                               \
  inline real stencil_lib_##dot(void* stream_, int n_, const real* x_, int incx_, const real* y_, \
                                int incy_) {                                                      \
    using namespace stencilcc::cublas;                                                            \
    real result_ = 0;                                                                             \
    check(dot(handle_for(stream_), n_, x_, incx_, y_, incy_, &result_), #dot);                    \
    return result_;                                                                               \
  }

STENCIL_CUBLAS_KERNELS_(float, cublasSgemm, cublasSgemv, cublasSdot)
STENCIL_CUBLAS_KERNELS_(double, cublasDgemm, cublasDgemv, cublasDdot)

#endif
