// The CUDA target: the kernels first, and then the source, whose regions launch them.

#include <algorithm>

#include "emitters/common/emitter.h"
#include "emitters/gpu/host.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

Code emit(Input& input) {
  Kernels kernels(input.dialect, input.unit + "_gpu");
  Code code;
  for (Function& function : input.functions)
    code.bodies.push_back(print_host_code(function, input.dialect, kernels));
  code.definitions = kernels.definitions();
  return code;
}

// OpenMP is for the source's own directives.
const bool cuda_added =
    add_target({.name = "cuda",
                .summary = "CUDA C++ for nvcc, which the source's loops launch",
                .platform = Platform::Device,
                .header = "stencil/cuda.h",
                .verify_header = "stencil/cuda/verify.h",
                .profile_header = "stencil/cuda/profile.h",
                .cflags = {"-fmad=false"},
                .libs = {"-lgomp"},
                .emit = emit,
                .writes_cplusplus = true,
                .host_uses = {.of_pointers = true, .of_statements = true, .of_original = true},
                .calls_catalogs = true});

}  // namespace
}  // namespace stencilcc::emitters::gpu
