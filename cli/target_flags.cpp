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

}  // namespace

bool needs_nvcc(const Options& options) {
  return options.target->platform == ir::Platform::Device ||
         (has_stages(options) && backend_flag(options) == "-DSTENCIL_BACKEND=gpu");
}

Words target_cflags(const Options& options) {
  Words flags = builds_like(options).cflags;
  if (options.target->distributes) llvm::append_range(flags, mpi_flags().compile);
  if (!has_stages(options)) return flags;
  flags.insert(flags.begin(), {"-isystem", gridtools_headers().string()});
  if (needs_nvcc(options)) flags.emplace_back("--expt-relaxed-constexpr");
  if (const auto backend = backend_flag(options)) flags.push_back(*backend);
  return flags;
}

void add_target_cflags(const Options& options, const View& view, Command& command) {
  Words flags = target_cflags(options);
  // The compiler may be for another processor than ours.
  if (!view.macros.contains("__x86_64__"))
    std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-m"); });
  command.add_first(flags);
  command.add({"-isystem", include_directory().string()});
}

Words target_libs(const Options& options) {
  Words flags = builds_like(options).libs;
  if (options.target->distributes) llvm::append_range(flags, mpi_flags().link);
  return flags;
}

}  // namespace stencilcc::cli
