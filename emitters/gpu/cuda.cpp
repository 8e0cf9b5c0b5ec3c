// The CUDA target: the kernels first, and then the source, whose regions launch them.

#include <algorithm>

#include "emitters/common/emitter.h"
#include "emitters/common/site.h"
#include "emitters/gpu/guards.h"
#include "emitters/gpu/host.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

Code emit_in(const std::string& unit, const Input& input) {
  const auto is_conditional = [](const Site& site) { return !site.conditions.empty(); };
  Kernels kernels(input.dialect, unit, std::ranges::any_of(input.sites, is_conditional));
  Code code;
  for (const Site& site : input.sites) {
    Names names = names_at(site, input.dialect);
    SiteParts parts{.entry = names.fresh("entry")};
    for (const Instance& instance : site.instances)
      parts.tuned.push_back(print_host_code(instance.region, site.host_uses, input.dialect, names,
                                            parts.entry, kernels));
    parts.before_original = print_return_to_host(site.instances[0].region, parts.entry);
    code.sites.push_back(print_site(site, input.dialect, parts));
  }
  if (input.dialect.cplusplus) {
    code.preamble = kernels.definitions();
  } else {
    code.preamble = "\n" + kernels.declarations() + "\n";
    code.callee = kernels.definitions();
  }
  return code;
}

Code emit(const Input& input) { return emit_unit(input, "_gpu", emit_in); }

// The host's flags are for the rest of the file, and for the original code.
const bool cuda_added =
    add_target({.name = "cuda",
                .summary = "CUDA C++ for nvcc, which the source's loops launch",
                .platform = Platform::Device,
                .header = "stencil/cuda.h",
                .cflags = {"-fmad=false", "-Xcompiler=-ffp-contract=off,-fopenmp"},
                .libs = {"-lgomp"},
                .emit = emit,
                .calls_catalogs = true});

}  // namespace
}  // namespace stencilcc::emitters::gpu
