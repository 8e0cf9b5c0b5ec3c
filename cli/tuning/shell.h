// Runs shell commands under a time limit.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>

#include "cli/process.h"

namespace stencilcc::cli::tuning {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Time = std::chrono::time_point<Clock, Seconds>;
using Environment = std::map<std::string, std::string>;

struct Outcome {
  bool past_deadline = false;
  std::string failure;  // `exit status 3`, `still running after 9 s`. Empty after a success.
  std::string log;      // Standard output and standard error.
};

// `variables` add to our environment. The command is killed, with all that it started, at the
// deadline, when it has hung for `patience`, or when a SignalGuard has noted a signal.
Outcome run_in_shell(const std::string& command, const Environment& variables,
                     const std::filesystem::path& log, Time deadline, Seconds patience);

}  // namespace stencilcc::cli::tuning
