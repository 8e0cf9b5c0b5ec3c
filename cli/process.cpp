#include "cli/process.h"

#include <llvm/Support/Program.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>

#include "cli/files.h"
#include "ir/diagnostic.h"

namespace stencilcc::cli {
namespace {

std::atomic<int> pending_signal = 0;

void note_signal(int signal) { pending_signal = signal; }

[[noreturn]] void cannot_run(const std::string& program, const std::string& cause) {
  throw ir::InputError({}, "cannot run '" + program + "': " + cause, "stencilcc");
}

int execute(const Words& command, llvm::ArrayRef<std::optional<llvm::StringRef>> redirects) {
  const auto program = llvm::sys::findProgramByName(command[0]);
  if (!program) cannot_run(command[0], "it is not in PATH");
  const SignalGuard guard;
  std::string error;
  bool did_not_start = false;
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  const int status = llvm::sys::ExecuteAndWait(*program, arguments, std::nullopt, redirects, 0, 0,
                                               &error, &did_not_start);
  stop_if_interrupted();
  if (status < 0) cannot_run(command[0], error);
  return status;
}

}  // namespace

SignalGuard::SignalGuard() {
  // SIGPIPE comes when the reader of our messages has gone.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    old_handlers_[signal] = std::signal(signal, note_signal);
    if (old_handlers_[signal] == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

SignalGuard::~SignalGuard() {
  for (const auto& [signal, handler] : old_handlers_) std::signal(signal, handler);
}

bool is_interrupted() { return pending_signal != 0; }

void stop_if_interrupted() {
  if (const int signal = pending_signal; signal != 0) throw Interrupted{signal};
}

int run_program(const Words& command) { return execute(command, {}); }

void become_program(const Words& command, const std::string& name) {
  Words words = command;
  if (!name.empty()) words[0] = name;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(command[0].c_str(), arguments.data());
  cannot_run(command[0], std::strerror(errno));
}

Captured capture(const Words& command) {
  const TemporaryFolder folder("stencilcc");
  const std::string output = folder / "output";
  const std::string errors = folder / "errors";
  const int status = execute(command, {"", output, errors});
  return {status, contents_of(output), contents_of(errors)};
}

}  // namespace stencilcc::cli
