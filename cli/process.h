// Runs other programs.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace stencilcc::cli {

using Words = std::vector<std::string>;

// The user has asked us to stop. It is no std::exception, so that nothing takes it for a failure.
struct Interrupted {
  int signal = 0;
};

// While one exists, the signals that ask a program to stop are only noted, so that it can clean up.
class SignalGuard {
 public:
  SignalGuard();
  ~SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;

 private:
  std::map<int, void (*)(int)> old_handlers_;
};

bool is_interrupted();
void stop_if_interrupted();

// These look for the first word in PATH, and throw ir::InputError if it cannot be started.

// Returns the exit status.
int run_program(const Words& command);
using Runner = std::function<int(const Words&)>;
[[noreturn]] void become_program(const Words& command, const std::string& name = "");

struct Captured {
  int status = 0;
  std::string output;
  std::string errors;
};
Captured capture(const Words& command);

}  // namespace stencilcc::cli
