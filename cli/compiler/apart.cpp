#include "cli/compiler/apart.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringRef.h>

#include "cli/files.h"
#include "cli/output.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

// Each reads or writes a file beside the object, which is a temporary one here.
bool needs_lasting_object(const Argument& argument) {
  return llvm::any_of(
      std::array{"--coverage", "-ftest-coverage", "-fprofile-", "-fbranch-probabilities",
                 "-gsplit-dwarf", "-fstack-usage", "-save-temps", "-ftime-trace", "-flto",
                 "-fwhole-program", "-fsanitize=cfi"},
      [&](const char* flag) { return argument.flag.starts_with(flag); });
}

}  // namespace

Command kernels_command(const Command& users, const fs::path& file, const std::string& object) {
  Command command = users.without({Role::Source, Role::OtherInput, Role::Output, Role::Stop,
                                   Role::Depfile, Role::ForcedHeader, Role::Linking});
  std::erase_if(command.arguments, needs_lasting_object);
  command.add({"-ffile-prefix-map=" + file.parent_path().string() + "/=", "-c", "-o", object});
  return command;
}

int compile_and_merge(Command command, const fs::path& object, const Words& others,
                      const fs::path& scratch, const Runner& run) {
  if (command.last("-flto")) command.add({"-fno-lto"});
  const SignalGuard guard;
  if (const int status = run(command.words()); status != 0 || !fs::is_regular_file(object))
    return status;
  auto discard = llvm::make_scope_exit([&] {
    std::error_code ignored;
    fs::remove(object, ignored);
  });
  stop_if_interrupted();
  // The compiler itself would add a wrapper's libraries.
  Command question =
      command.without({Role::Source, Role::Output, Role::Stop, Role::Depfile, Role::ForcedHeader});
  question.add({"-print-prog-name=ld"});
  Words merge = {llvm::StringRef(capture(question.words()).output).trim().str(), "-r", "-o",
                 scratch, fs::absolute(object)};
  llvm::append_range(merge, others);
  if (const int status = run(merge)) return status;
  write_file(object, contents_of(scratch));
  discard.release();
  return 0;
}

}  // namespace stencilcc::cli
