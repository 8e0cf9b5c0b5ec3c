#include "cli/gridtools.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/VersionTuple.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <regex>

#include "cli/installation.h"
#include "cli/tuning/shell.h"
#include "ir/diagnostic.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

constexpr llvm::VersionTuple oldest_version(2, 3, 9);
constexpr const char* variable = "GRIDTOOLS_INCLUDE_DIR";

[[noreturn]] void fail(const std::string& cause) {
  throw ir::InputError(
      {}, fmt::format("{}; get it with: python3 -m pip install 'gridtools-cpp>={}', or set {} to "
                      "the folder that holds gridtools/",
                      cause, oldest_version.getAsString(), variable));
}

std::optional<fs::path> ask_python(const std::string& python) {
  llvm::SmallString<0> answer;
  if (llvm::sys::fs::createTemporaryFile("stencilcc", "txt", answer)) return std::nullopt;
  const llvm::FileRemover remover(answer);
  // Not the current folder's modules, which `-c` would put first.
  const char* script =
      "import sys; sys.path = [p for p in sys.path if p]; import gridtools_cpp; "
      "print(gridtools_cpp.get_include_dir(), end='')";
  if (llvm::sys::ExecuteAndWait(python, {python, "-c", script}, std::nullopt,
                                {"", answer.str(), ""}) != 0)
    return std::nullopt;
  return tuning::contents_of(answer.str().str());
}

fs::path find_headers() {
  if (const char* folder = std::getenv(variable); folder && *folder) {
    if (!fs::exists(fs::path(folder) / "gridtools/stencil/cartesian.hpp"))
      fail(fmt::format("there is no GridTools in '{}', which {} names", folder, variable));
    return fs::absolute(folder);
  }
  if (const auto python = llvm::sys::findProgramByName("python3"))
    if (const auto folder = ask_python(*python)) return *folder;
  // Where `./dev test` installs it.
  if (const auto folder = ask_python(installation_prefix() / "venv/bin/python3")) return *folder;
  fail("GridTools was not found");
}

// A source tree does not state its version; the run-time header makes a rougher test.
void check_version(const fs::path& headers) {
  const std::string text =
      tuning::contents_of(headers / "../../lib/cmake/GridTools/GridToolsConfigVersion.cmake") +
      tuning::contents_of(headers / "../lib/cmake/GridTools/GridToolsConfigVersion.cmake");
  static const std::regex setting(R"re(set\(PACKAGE_VERSION "([0-9.]+)")re");
  std::smatch match;
  llvm::VersionTuple version;
  if (std::regex_search(text, match, setting) && !version.tryParse(match.str(1)) &&
      version < oldest_version)
    fail(fmt::format("the GridTools in '{}' is {}, which is too old", headers.string(),
                     match.str(1)));
}

std::optional<std::string> backend_flag(const Options& options) {
  const auto flag = std::ranges::find_if(options.source_flags, [](const std::string& text) {
    return text.starts_with("-DSTENCIL_BACKEND=");
  });
  return flag == options.source_flags.end() ? std::nullopt : std::optional(*flag);
}

bool is_for_gpu(const Options& options) { return backend_flag(options) == "-DSTENCIL_BACKEND=gpu"; }

}  // namespace

std::vector<std::string> gridtools_cflags(const Options& options) {
  const fs::path headers = find_headers();
  check_version(headers);
  std::vector<std::string> flags = options.target->cflags;
  if (is_for_gpu(options)) {
    flags = emitters::registered_targets().at("cuda").cflags;
    flags.emplace_back("--expt-relaxed-constexpr");
  }
  flags.insert(flags.begin(), {"-isystem", headers.string()});
  if (const auto backend = backend_flag(options)) flags.push_back(*backend);
  return flags;
}

std::vector<std::string> gridtools_libs(const Options& options) {
  return is_for_gpu(options) ? emitters::registered_targets().at("cuda").libs
                             : options.target->libs;
}

}  // namespace stencilcc::cli
