#include "cli/installation.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <vector>

#include "cli/options.h"
#include "ir/diagnostic.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/suggest.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

fs::path installed(const fs::path& name) {
  const fs::path directory = installation_prefix() / name;
  if (!fs::is_directory(directory))
    throw ir::InputError({}, "this directory is missing; install stencilcc with 'cmake --install'",
                         directory.string());
  return fs::canonical(directory);
}

}  // namespace

fs::path own_program() {
  static int anchor = 0;
  return llvm::sys::fs::getMainExecutable("stencilcc", &anchor);
}

fs::path installation_prefix() { return own_program().parent_path().parent_path(); }

fs::path data_directory(const std::string& name) { return installed("share/stencilcc/" + name); }

fs::path clang_directory() { return installed("lib/stencilcc/clang"); }

fs::path include_directory() { return data_directory("include"); }

bool is_path(const std::string& name_or_path) {
  return name_or_path.find_first_of("/.") != std::string::npos;
}

std::optional<fs::path> pipeline_file(const std::string& name_or_path) {
  if (is_path(name_or_path)) return name_or_path;
  if (passes::registered_pipelines().contains(name_or_path)) return std::nullopt;
  const fs::path directory = data_directory("pipelines");
  if (fs::path file = directory / (name_or_path + ".yaml"); fs::exists(file)) return file;
  if (fs::exists(name_or_path))
    throw UsageError(
        fmt::format("unknown pipeline '{0}'; for the file, write './{0}'", name_or_path));
  throw UsageError(
      passes::unknown_name("pipeline", name_or_path, passes::built_in_pipelines(directory)));
}

}  // namespace stencilcc::cli
