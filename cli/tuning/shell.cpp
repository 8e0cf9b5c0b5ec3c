#include "cli/tuning/shell.h"

#include <fmt/format.h>
#include <llvm/Support/Program.h>

#include <atomic>
#include <fstream>
#include <optional>
#include <sstream>
#include <thread>
#include <vector>

namespace stencilcc::cli::tuning {
namespace {

std::atomic<int> pending_signal = 0;

void note_signal(int signal) { pending_signal = signal; }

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

Shell::Shell() {
  // SIGPIPE comes when the reader of our progress has gone.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    old_handlers_[signal] = std::signal(signal, note_signal);
    if (old_handlers_[signal] == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

Shell::~Shell() {
  for (const auto& [signal, handler] : old_handlers_) std::signal(signal, handler);
}

void Shell::stop_if_interrupted() {
  if (const int signal = pending_signal; signal != 0) throw Interrupted{signal};
}

Outcome Shell::run(const std::string& command, const Environment& variables,
                   const std::filesystem::path& log, Time deadline, Seconds patience) {
  using namespace std::chrono_literals;
  stop_if_interrupted();
  std::filesystem::remove(log);
  std::string error;
  const llvm::sys::ProcessInfo process = start(command, variables, log.string(), error);
  if (process.Pid == llvm::sys::ProcessInfo::InvalidPid) return {.failure = error};
  // Counted in naps, so that a machine or a job that was suspended is not taken to hang.
  constexpr auto nap = 10ms;
  for (Seconds waited(0); pending_signal == 0 && Clock::now() < deadline; waited += nap) {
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

std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace stencilcc::cli::tuning
