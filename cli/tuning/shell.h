// Runs shell commands under a time limit.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <string>

namespace stencilcc::cli::tuning {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Time = std::chrono::time_point<Clock, Seconds>;
using Environment = std::map<std::string, std::string>;

// The user has asked us to stop. It is no std::exception, so that nothing takes it for a failure.
struct Interrupted {
  int signal = 0;
};

struct Outcome {
  bool past_deadline = false;
  std::string failure;  // `exit status 3`, `still running after 9 s`. Empty after a success.
  std::string log;      // Standard output and standard error.
};

// While one exists, the signals that ask a program to stop are turned into Interrupted.
class Shell {
 public:
  Shell();
  ~Shell();
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;

  // `variables` add to our environment. The command is killed, with all that it started, at the
  // deadline or when it has hung for `patience`.
  static Outcome run(const std::string& command, const Environment& variables,
                     const std::filesystem::path& log, Time deadline, Seconds patience);
  static void stop_if_interrupted();

 private:
  std::map<int, void (*)(int)> old_handlers_;
};

// Empty if it cannot be read.
std::string contents_of(const std::filesystem::path& file);

}  // namespace stencilcc::cli::tuning
