#include "cli/mpi.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Program.h>

#include <cstdlib>

#include "cli/compiler/command.h"
#include "ir/diagnostic.h"

namespace stencilcc::cli {
namespace {

MpiFlags ask_wrapper() {
  const char* variable = std::getenv("MPICC");
  Words wrapper = split_words(variable ? variable : "mpicc");
  // The compiler knows its MPI itself.
  if (wrapper.empty()) return {};
  wrapper.emplace_back("-show");
  const Captured answer = llvm::sys::findProgramByName(wrapper[0]) ? capture(wrapper) : Captured{1};
  if (answer.status != 0)
    throw ir::InputError(
        {},
        fmt::format("'{} -show' does not give the flags for MPI; install MPI, and "
                    "set MPICC to its wrapper, or to nothing if no flags are needed",
                    wrapper[0]),
        "stencilcc");
  MpiFlags flags;
  for (const Argument& argument : Command(split_words(answer.output)).arguments) {
    const bool links = argument.role == Role::Linking || argument.role == Role::OtherInput;
    if (argument.flag == "-I")
      llvm::append_range(flags.compile, Words{"-isystem", argument.value});
    else if (argument.flag == "-pthread" || links)
      llvm::append_range(flags.link, argument.words);
  }
  return flags;
}

}  // namespace

const MpiFlags& mpi_flags() {
  static const MpiFlags flags = ask_wrapper();
  return flags;
}

}  // namespace stencilcc::cli
