// The command line. docs/command-line.md describes it.
#pragma once

#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/ir_input.h"
#include "emitters/common/emitter.h"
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

struct Building {
  bool shared = false;
  bool program = false;
  bool run = false;
  bool no_build = false;  // Only the cache may be used.
  bool show_log = false;
  std::string compiler;  // These three are split as a shell would.
  std::string compile_flags;
  std::string link_flags;
  std::vector<std::string> arguments;  // The program's.

  [[nodiscard]] bool is_wanted() const { return shared || program || run; }
};

enum class Picture : std::uint8_t { Dot, Html };

// What a file of the output holds.
enum class Part : std::uint8_t { Whole, Kernels, Host };

struct Options {
  std::string file;                  // The source.
  std::optional<StageInput> stages;  // If FILE was IR that names it.
  std::string output;                // Empty for standard output.
  const emitters::Target* target = nullptr;
  std::string pipeline;                        // A name or a path.
  std::vector<std::string> plugins;            // Those that are loaded, the pipeline's among them.
  std::vector<std::string> kernel_extensions;  // Each is `FILE[:PRIORITY]`,
  std::vector<std::string> catalogs;           // and these are their files, which are loaded.
  std::vector<std::string> source_flags;       // -std, then -I, -D and -U in the order given.
  std::vector<std::string> clang_flags;        // What follows `--`.
  std::vector<std::string> kernels;            // Each is `NAME CLAUSES`.
  std::vector<std::string> kernel_files;
  std::string database;               // The folder that -p names.
  std::vector<std::string> parse_as;  // A compiler and its flags.
  std::vector<std::string> launch;    // A compiler's whole command.
  std::string depfile;                // Empty for none.
  std::string depfile_target;         // In make's syntax.
  std::set<std::string> bindings;     // Their languages.
  bool names_bindings = false;        // Otherwise they only come with --shared.
  Building building;
  bool automatic = false;
  bool survey = false;
  bool split = false;  // The kernels get a file of their own.
  bool line_directives = false;
  bool warnings_are_errors = false;
  bool verify = false;
  bool profile = false;
  std::optional<Tuning> tune;
  std::optional<ir::Stage> emit;
  std::optional<Picture> view;
  bool summarises = false;  // Plain --explain.
  std::set<ir::Stage> explain;
  bool explain_kernels = false;
  std::vector<std::string> apply;
  bool optimize = false;
  bool list_matches = false;

  // Questions, which are answered in place of translating.
  std::string help;  // The answer to --help or --version.
  std::optional<Part> cflags;
  bool libs = false;
  bool data_dir = false;
  bool list_passes = false;
  bool list_targets = false;

  [[nodiscard]] bool explains() const { return !explain.empty() || explain_kernels; }
  [[nodiscard]] bool makes_choices() const { return !apply.empty() || optimize || list_matches; }
  [[nodiscard]] bool has_question() const {
    return !help.empty() || cflags || libs || data_dir || list_passes || list_targets;
  }
};

// `arguments` are without the program's name. Throws UsageError. It loads the catalogs and the
// plug-ins, which may bring the target, and throws ir::InputError for those.
Options parse_options(const std::vector<std::string>& arguments);

}  // namespace stencilcc::cli
