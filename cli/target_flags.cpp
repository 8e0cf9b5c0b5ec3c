#include "cli/target_flags.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "cli/gridtools.h"
#include "cli/installation.h"
#include "cli/mpi.h"

namespace stencilcc::cli {
namespace {

bool has_stages(const Options& options) {
  return options.target->platform == ir::Platform::GridTools;
}

std::optional<std::string> backend_flag(const Options& options) {
  const auto flag = std::ranges::find_if(options.source_flags, [](const std::string& text) {
    return text.starts_with("-DSTENCIL_BACKEND=");
  });
  return flag == options.source_flags.end() ? std::nullopt : std::optional(*flag);
}

const emitters::Target& builds_like(const Options& options) {
  return needs_nvcc(options) ? emitters::registered_targets().at("cuda") : *options.target;
}

// Nvcc knows -L and -l, but takes what is for the linker only after -Xlinker.
Words for_nvcc_to_link(const Words& flags) {
  Words result;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-Wl,"))
      llvm::append_range(result, Words{"-Xlinker", flag.substr(4)});
    else
      result.push_back(flag == "-pthread" ? "-lpthread" : flag);
  }
  return result;
}

// No result depends on the last two, since the tuned code does not run while exceptions trap.
Words exact_flags(const View& view) {
  Words flags = {"-DSTENCIL_APART", "-fno-fast-math", "-ffp-contract=off", "-fno-trapping-math",
                 "-fno-math-errno"};
  if (view.macros.contains("__INTEL_LLVM_COMPILER"))
    flags.insert(flags.begin(), "-fp-model=precise");
  // It warns when one such flag overrules another.
  if (view.macros.contains("__clang__")) flags.emplace_back("-w");
  return flags;
}

}  // namespace

bool needs_nvcc(const Options& options) {
  return options.target->platform == ir::Platform::Device ||
         (has_stages(options) && backend_flag(options) == "-DSTENCIL_BACKEND=gpu");
}

Words target_cflags(const Options& options, Part part, const View& view) {
  Words flags = options.target->distributes ? mpi_flags().compile : Words();
  if (part == Part::Host) return flags;
  llvm::append_range(flags, builds_like(options).cflags);
  // Only the user's own directives need it.
  if (needs_nvcc(options) && part == Part::Whole && view.has_openmp)
    flags.emplace_back("-Xcompiler=-fopenmp");
  if (!needs_nvcc(options) && part == Part::Kernels) llvm::append_range(flags, exact_flags(view));
  if (!has_stages(options)) return flags;
  flags.insert(flags.begin(), {"-isystem", gridtools_headers().string()});
  if (needs_nvcc(options)) flags.emplace_back("--expt-relaxed-constexpr");
  if (const auto backend = backend_flag(options)) flags.push_back(*backend);
  return flags;
}

void add_target_cflags(const Options& options, Part part, const View& view, Command& command) {
  command.add(target_cflags(options, part, view));
  command.add({"-isystem", include_directory().string()});
}

Words target_libs(const Options& options) {
  Words flags = builds_like(options).libs;
  if (options.target->distributes)
    llvm::append_range(flags,
                       needs_nvcc(options) ? for_nvcc_to_link(mpi_flags().link) : mpi_flags().link);
  return flags;
}

}  // namespace stencilcc::cli
