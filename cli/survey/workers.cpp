// Reads each source in a process of its own, so that none can stop the survey.
#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/YAMLTraits.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <iostream>

#include "cli/files.h"
#include "cli/input.h"
#include "cli/survey/findings.h"

LLVM_YAML_IS_SEQUENCE_VECTOR(stencilcc::frontend::LineWork)
LLVM_YAML_IS_SEQUENCE_VECTOR(stencilcc::frontend::Routine)
LLVM_YAML_IS_SEQUENCE_VECTOR(stencilcc::frontend::Flow)
LLVM_YAML_IS_SEQUENCE_VECTOR(stencilcc::ir::WorkArray)
LLVM_YAML_IS_SEQUENCE_VECTOR(stencilcc::cli::survey::Passage)
LLVM_YAML_IS_SEQUENCE_VECTOR(stencilcc::cli::survey::Verdict)

namespace llvm::yaml {

// Only this program reads them back, so the members need no names.
template <class... Members>
void map_in_order(IO& io, Members&... members) {
  static constexpr std::array keys = {"a", "b", "c", "d", "e", "f", "g", "h"};
  std::size_t next = 0;
  (io.mapRequired(keys.at(next++), members), ...);
}

template <>
struct MappingTraits<stencilcc::frontend::LineWork> {
  static void mapping(IO& io, stencilcc::frontend::LineWork& it) {
    map_in_order(io, it.line, it.callee, it.amount);
  }
};
template <>
struct MappingTraits<stencilcc::frontend::Routine> {
  static void mapping(IO& io, stencilcc::frontend::Routine& it) {
    map_in_order(io, it.id, it.name, it.file, it.line, it.overridden, it.has_nest, it.work);
  }
};
template <>
struct MappingTraits<stencilcc::frontend::Flow> {
  static void mapping(IO& io, stencilcc::frontend::Flow& it) {
    map_in_order(io, it.object, it.user);
  }
};
template <>
struct MappingTraits<stencilcc::ir::WorkArray> {
  static void mapping(IO& io, stencilcc::ir::WorkArray& it) {
    map_in_order(io, it.name, it.object, it.is_proved);
  }
};
template <>
struct MappingTraits<stencilcc::cli::survey::Passage> {
  static void mapping(IO& io, stencilcc::cli::survey::Passage& it) {
    auto is = static_cast<int>(it.is);
    map_in_order(io, is, it.first, it.last, it.gain, it.line, it.kind, it.text);
    it.is = static_cast<stencilcc::cli::survey::Passage::Is>(is);
  }
};
template <>
struct MappingTraits<stencilcc::cli::survey::Verdict> {
  static void mapping(IO& io, stencilcc::cli::survey::Verdict& it) {
    map_in_order(io, it.file, it.line, it.has_site, it.passages, it.work_arrays);
  }
};
template <>
struct MappingTraits<stencilcc::cli::survey::Findings> {
  static void mapping(IO& io, stencilcc::cli::survey::Findings& it) {
    map_in_order(io, it.failure, it.routines, it.flows, it.verdicts);
  }
};

}  // namespace llvm::yaml

namespace stencilcc::cli::survey {
namespace {

constexpr unsigned most_seconds = 300;

[[noreturn]] void work(const Options& options, int cores, const std::string& result) {
  llvm::CrashRecoveryContext::Disable();
  alarm(most_seconds);
  const std::string log = result + ".log";
  dup2(creat(log.c_str(), S_IRUSR | S_IWUSR), STDERR_FILENO);
  Findings findings;
  try {
    findings = examine(options, cores);
  } catch (const std::exception& error) {
    findings.failure = error.what();
  } catch (const Reported&) {
    findings.failure = llvm::StringRef(contents_of(log)).split("error: ").second.split('\n').first;
  } catch (...) {
    std::_Exit(1);
  }
  std::error_code error;
  llvm::raw_fd_ostream stream(result, error);
  llvm::yaml::Output output(stream);
  output << findings;
  stream.flush();
  std::_Exit(error || stream.has_error() ? 1 : 0);
}

void collect(int status, const std::string& result, Findings& findings) {
  if (status == 0) {
    const std::string text = contents_of(result);
    llvm::yaml::Input input(text);
    input >> findings;
  } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    findings.failure = fmt::format("it takes over {} seconds", most_seconds);
  } else {
    findings.failure = fmt::format(
        "stencilcc fails on it ({})",
        WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "its findings cannot be saved");
  }
}

}  // namespace

std::vector<Findings> examine_all(const std::vector<std::string>& files, const Options& options,
                                  int cores) {
  const TemporaryFolder folder("stencilcc");
  const bool has_terminal = isatty(STDERR_FILENO) != 0;
  std::vector<Findings> all(files.size());
  std::map<pid_t, std::size_t> running;
  for (std::size_t started = 0, ended = 0; ended < files.size();) {
    if (started < files.size() && std::cmp_less(running.size(), cores)) {
      Options own = options;
      own.file = all[started].file = files[started];
      const pid_t child = fork();
      if (child < 0)
        throw ir::InputError({}, std::string("cannot start a process: ") + std::strerror(errno),
                             "stencilcc");
      if (child == 0) work(own, cores, folder / std::to_string(started));
      running[child] = started++;
      continue;
    }
    int status = 0;
    const auto done = running.extract(wait(&status));
    if (!done) continue;
    collect(status, folder / std::to_string(done.mapped()), all[done.mapped()]);
    std::cerr << fmt::format(
        "{}[{}/{}] {}{}", has_terminal ? "\r\033[K" : "", ++ended, files.size(),
        std::filesystem::path(files[done.mapped()]).filename().string(), has_terminal ? "" : "\n");
  }
  if (has_terminal) std::cerr << "\r\033[K";
  return all;
}

}  // namespace stencilcc::cli::survey
