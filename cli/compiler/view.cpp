#include "cli/compiler/view.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <cstdlib>

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

void ask(const Command& command, const std::string& language, View& view) {
  const auto program = llvm::sys::findProgramByName(command.compiler[0]);
  if (!program || !fs::exists(*program) || program->ends_with("nvcc")) return;
  Command question = command;
  // A forced header's macros would pass for predefined ones.
  std::erase_if(question.arguments, [](const Argument& argument) {
    return argument.role != Role::Parsing && argument.role != Role::Other;
  });
  question.add({"-w", "-E", "-dM", "-v"});
  question.add_input("/dev/null", language);
  const Captured answer = capture(question.words());
  if (answer.status != 0) return;
  for (llvm::StringRef line : llvm::split(answer.output, '\n'))
    if (line.consume_front("#define "))
      view.macros[line.split(' ').first.str()] = line.split(' ').second;
  // The words around the list may be in any language.
  std::error_code too_long;
  for (llvm::StringRef line : llvm::split(answer.errors, '\n'))
    if (line.consume_front(" ") && fs::is_directory(line.str(), too_long))
      view.folders.push_back(line.str());
}

long number(const View& view, const std::string& macro) {
  return view.macros.contains(macro) ? std::atol(view.macros.at(macro).c_str()) : 0;
}

std::string standard(const View& view, bool is_c) {
  const long year = number(view, is_c ? "__STDC_VERSION__" : "__cplusplus") / 100;
  const std::string family =
      std::string(view.macros.contains("__STRICT_ANSI__") ? "c" : "gnu") + (is_c ? "" : "++");
  // A draft has a date after that of the standard before it.
  for (const int known : is_c ? std::vector{1999, 2011, 2017} : std::vector{2011, 2014, 2017, 2020})
    if (year <= known) return "-std=" + family + std::to_string(known).substr(2);
  return "-std=" + family + "23";
}

// What a wrapper, the environment or a default adds to the command.
void add_hidden_flags(const Command& command, bool is_c, View& view) {
  const auto is_given = [&](const std::string& value) {
    return std::ranges::any_of(command.arguments, [&](const Argument& argument) {
      return argument.role == Role::Parsing &&
             llvm::StringRef(argument.value).split('=').first == value;
    });
  };
  for (const std::string& folder : view.folders) {
    // From here on they are the compiler's own, for which Clang has its own.
    if (folder.find("/c++/") != std::string::npos || fs::exists(fs::path(folder) / "stddef.h"))
      break;
    if (!is_given(folder)) view.clang_flags.push_back("-I" + folder);
  }
  for (const auto& [name, value] : view.macros)
    if (!name.starts_with('_') && !is_given(name))
      view.clang_flags.push_back("-D" + name + "=" + value);
  if (view.macros.contains("__CHAR_UNSIGNED__")) view.clang_flags.emplace_back("-funsigned-char");
  view.clang_flags.push_back(standard(view, is_c));
}

ir::Liberty liberty_of(const Command& command, const View& view) {
  const auto has_any = [&](std::initializer_list<const char*> macros) {
    return std::ranges::any_of(macros, [&](const char* macro) { return number(view, macro) != 0; });
  };
  const Argument* given = command.last("-ffp-contract=");
  const std::string contraction = given ? given->value : "";
  const bool is_clang = has_any({"__clang__"});
  // Clang has no macro for these.
  const bool regroups = std::ranges::any_of(
      std::array{"-funsafe-math-optimizations", "-fassociative-math", "-freciprocal-math",
                 "-fno-signed-zeros", "-ffp-model=fast", "-fno-honor-nans", "-fapprox-func"},
      [&](const char* flag) { return is_clang && command.last(flag); });
  if (regroups || (is_clang && contraction == "fast") ||
      has_any({"__FAST_MATH__", "__ASSOCIATIVE_MATH__", "__RECIPROCAL_MATH__",
               "__NO_SIGNED_ZEROS__", "__FINITE_MATH_ONLY__", "__INTEL_LLVM_COMPILER"}))
    return ir::Liberty::Loose;
  const bool cannot_fuse =
      has_any({"__x86_64__"}) && !has_any({"__FMA__", "__FMA4__", "__AVX512F__"});
  return contraction == "off" || cannot_fuse ? ir::Liberty::None : ir::Liberty::Fuses;
}

}  // namespace

View view_of(const Command& command, const std::string& language) {
  View view;
  for (const Argument& argument : command.arguments)
    if (argument.role == Role::Parsing) llvm::append_range(view.clang_flags, argument.words);
    // Clang's driver would take a precompiled header in its place.
    else if (argument.role == Role::ForcedHeader && argument.flag != "-include-pch")
      llvm::append_range(view.clang_flags,
                         Words{"-Xclang", argument.flag, "-Xclang", argument.value});
  if (command.last("-fsingle-precision-constant"))
    view.obstacle = "-fsingle-precision-constant changes the types of its numbers";
  ask(command, language, view);
  if (view.macros.empty()) return view;
  const bool is_c = language == "c";
  add_hidden_flags(command, is_c, view);
  view.has_openmp = view.macros.contains("_OPENMP");
  view.liberty = liberty_of(command, view);
  view.is_restricted = view.macros.contains("_OPENACC") ||
                       std::ranges::any_of(command.words(), [](llvm::StringRef word) {
                         return (word.starts_with("-foffload=") && word != "-foffload=disable") ||
                                word.starts_with("-fopenmp-targets") ||
                                word.starts_with("--offload-arch") || word.starts_with("-mp=gpu") ||
                                word == "-ffreestanding" || word == "-nostdlib" ||
                                word == "-nodefaultlibs";
                       });
  if (number(view, "__SIZEOF_LONG__") != 8) view.obstacle = "the output needs a 64-bit long";
  if (is_c ? number(view, "__STDC_VERSION__") < 199901 : number(view, "__cplusplus") < 201103)
    view.obstacle = "the output needs C99 or C++11";
  return view;
}

}  // namespace stencilcc::cli
