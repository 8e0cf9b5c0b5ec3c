#include "cli/tuning/shell.h"

#include <fmt/format.h>
#include <llvm/Support/Program.h>

#include <csignal>
#include <optional>
#include <thread>
#include <vector>

#include "cli/files.h"

namespace stencilcc::cli::tuning {
namespace {

// The command leads a session of its own, whose process group holds all that it starts.
llvm::sys::ProcessInfo start(const std::string& command, const Environment& variables,
                             const std::string& log, std::string& error) {
  std::vector<std::string> words = {"env"};
  for (const auto& [name, value] : variables) words.push_back(name + "=" + value);
  words.insert(words.end(), {"/bin/sh", "-c", command});
  const std::vector<llvm::StringRef> arguments(words.begin(), words.end());
  return llvm::sys::ExecuteNoWait("/usr/bin/env", arguments, std::nullopt, {"", log, log},
                                  /*MemoryLimit=*/0, &error, nullptr, nullptr,
                                  /*DetachProcess=*/true);
}

// Make deletes a half-written target on SIGTERM, but cannot on SIGKILL.
void end(const llvm::sys::ProcessInfo& process) {
  using namespace std::chrono_literals;
  kill(-process.Pid, SIGTERM);
  std::this_thread::sleep_for(100ms);
  kill(-process.Pid, SIGKILL);
  llvm::sys::Wait(process, std::nullopt);
}

}  // namespace

Outcome run_in_shell(const std::string& command, const Environment& variables,
                     const std::filesystem::path& log, Time deadline, Seconds patience) {
  using namespace std::chrono_literals;
  stop_if_interrupted();
  std::filesystem::remove(log);
  std::string error;
  const llvm::sys::ProcessInfo process = start(command, variables, log.string(), error);
  if (process.Pid == llvm::sys::ProcessInfo::InvalidPid) return {.failure = error};
  // Counted in naps, so that a machine or a job that was suspended is not taken to hang.
  constexpr auto nap = 10ms;
  for (Seconds waited(0); !is_interrupted() && Clock::now() < deadline; waited += nap) {
    if (waited > patience) {
      end(process);
      return {.failure = fmt::format("still running after {:.0f} s", patience.count()),
              .log = contents_of(log)};
    }
    std::this_thread::sleep_for(nap);
    const llvm::sys::ProcessInfo state = llvm::sys::Wait(process, /*SecondsToWait=*/0, &error);
    if (state.Pid == llvm::sys::ProcessInfo::InvalidPid && state.ReturnCode == 0) continue;
    if (state.ReturnCode > 0) error = fmt::format("exit status {}", state.ReturnCode);
    return {.failure = state.ReturnCode == 0 ? "" : error, .log = contents_of(log)};
  }
  end(process);
  stop_if_interrupted();
  return {.past_deadline = true};
}

}  // namespace stencilcc::cli::tuning
