// The command line. docs/command-line.md describes it.
#pragma once

#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "emitters/emitter.h"
#include "ir/region.h"

namespace stencilcc::cli {

// The command line makes no sense. The exit status is 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Tuning {
  std::string output;   // The pipeline file to write.
  double budget = 120;  // Seconds.
  std::string build;    // Shell commands. Empty for the defaults.
  std::string run;
};

struct Options {
  std::string file;
  std::string output;  // Empty for standard output.
  const emitters::Target* target = nullptr;
  std::string pipeline;                   // A name or a path.
  std::vector<std::string> source_flags;  // -std, then -I, -D and -U in the order given.
  std::vector<std::string> clang_flags;   // What follows `--`.
  std::vector<std::string> kernels;       // Each is `NAME CLAUSES`.
  std::vector<std::string> kernel_files;
  bool warnings_are_errors = false;
  bool verify = false;
  bool profile = false;
  std::optional<Tuning> tune;
  std::optional<ir::Stage> emit;
  std::set<ir::Stage> explain;

  // Questions, which are answered in place of translating.
  std::string help;  // The answer to --help or --version.
  bool cflags = false;
  bool libs = false;
  bool list_passes = false;
  bool list_targets = false;

  [[nodiscard]] bool has_question() const {
    return !help.empty() || cflags || libs || list_passes || list_targets;
  }
};

// `arguments` are without the program's name. Throws UsageError.
Options parse_options(const std::vector<std::string>& arguments);

}  // namespace stencilcc::cli
