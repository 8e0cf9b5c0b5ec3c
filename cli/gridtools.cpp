#include "cli/gridtools.h"

#include <fmt/format.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/VersionTuple.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <regex>

#include "cli/files.h"
#include "cli/installation.h"
#include "cli/process.h"
#include "ir/diagnostic.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

constexpr llvm::VersionTuple oldest_version(2, 3, 9);
constexpr const char* folder_variable = "GRIDTOOLS_INCLUDE_DIR";

[[noreturn]] void fail(const std::string& cause) {
  throw ir::InputError(
      {}, fmt::format("{}; get it with: python3 -m pip install 'gridtools-cpp>={}', or set {} to "
                      "the folder that holds gridtools/",
                      cause, oldest_version.getAsString(), folder_variable));
}

std::optional<fs::path> ask_python(const std::string& python) {
  if (!fs::exists(python)) return std::nullopt;
  // Not the current folder's modules, which `-c` would put first.
  const char* script =
      "import sys; sys.path = [p for p in sys.path if p]; import gridtools_cpp; "
      "print(gridtools_cpp.get_include_dir(), end='')";
  const Captured answer = capture({python, "-c", script});
  return answer.status == 0 ? std::optional<fs::path>(answer.output) : std::nullopt;
}

fs::path find_headers() {
  if (const char* folder = std::getenv(folder_variable); folder && *folder) {
    if (!fs::exists(fs::path(folder) / "gridtools/stencil/cartesian.hpp"))
      fail(fmt::format("there is no GridTools in '{}', which {} names", folder, folder_variable));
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
      contents_of(headers / "../../lib/cmake/GridTools/GridToolsConfigVersion.cmake") +
      contents_of(headers / "../lib/cmake/GridTools/GridToolsConfigVersion.cmake");
  static const std::regex setting(R"re(set\(PACKAGE_VERSION "([0-9.]+)")re");
  std::smatch match;
  llvm::VersionTuple version;
  if (std::regex_search(text, match, setting) && !version.tryParse(match.str(1)) &&
      version < oldest_version)
    fail(fmt::format("the GridTools in '{}' is {}, which is too old", headers.string(),
                     match.str(1)));
}

}  // namespace

fs::path gridtools_headers() {
  fs::path headers = find_headers();
  check_version(headers);
  return headers;
}

}  // namespace stencilcc::cli
