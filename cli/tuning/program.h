// The user's program, built and run with one translation after another.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "cli/files.h"
#include "cli/options.h"
#include "cli/tuning/shell.h"

namespace stencilcc::cli::tuning {

// A translation is of no use. The text completes "it ...".
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& what, std::string log = "")
      : std::runtime_error(what), log(std::move(log)) {}
  std::string log;
};

struct OutOfTime {};

// Its methods throw Failure, OutOfTime and Interrupted. The first build, timing and verification
// set the limits past which later ones are taken to hang.
class Program {
 public:
  Program(const Options& options, bool cplusplus);
  // Leaves OUT as it was found.
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  void set_deadline(Time deadline) { deadline_ = deadline; }
  // Takes the output of `--profile`, and returns the time of the file's regions in one run.
  Seconds time(const std::string& code);
  // Takes the output of `--verify`, and returns the kernels that were compared. All agreed.
  std::set<std::string> verify(const std::string& code);
  // How long it takes to time translations that were timed before, with that many changes of code.
  [[nodiscard]] Seconds cost(int runs, int changes) const;

 private:
  enum class Job : std::uint8_t { Build, BuildVerified, Time, Verify };

  [[nodiscard]] bool has_own_build() const { return !options_->tune->build.empty(); }
  [[nodiscard]] std::string compiler_command(const std::filesystem::path& source,
                                             const std::filesystem::path& executable) const;
  std::filesystem::path build(Job job, const std::string& code);
  Outcome run(Job job, const std::string& code);
  Outcome execute(Job job, const std::string& command, const Environment& variables);

  const Options* options_;
  bool cplusplus_;
  SignalGuard guard_;
  TemporaryFolder folder_{"stencilcc-tune"};
  std::optional<std::string> old_output_;  // Nothing if OUT did not exist.
  bool output_changed_ = false;
  std::map<std::string, std::filesystem::path> built_;  // The executables that exist, by code.
  std::map<Job, Seconds> usual_;
  Time deadline_;
};

}  // namespace stencilcc::cli::tuning
