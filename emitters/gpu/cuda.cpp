// The CUDA target: the kernels first, and then the source, whose regions launch them.
#include "emitters/gpu/cuda.h"

#include "emitters/gpu/host.h"

namespace stencilcc::emitters::gpu {
using namespace ir;

Target cuda_target(const HostCode& host_code) {
  const auto emit = [host_code](Input& input) {
    Kernels kernels(input.dialect, input.unit + "_gpu");
    Code code;
    for (Function& function : input.functions)
      code.bodies.push_back(host_code(function, input.dialect, kernels));
    code.definitions = kernels.definitions();
    return code;
  };
  // OpenMP is for the source's own directives.
  return {.name = "cuda",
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
          .calls_catalogs = true};
}

static const bool cuda_added =
    add_target(cuda_target([](Function& function, const Dialect& dialect, Kernels& kernels) {
      return print_host_code(function, dialect, kernels);
    }));

}  // namespace stencilcc::emitters::gpu
