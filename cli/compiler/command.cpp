#include "cli/compiler/command.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <regex>
#include <string_view>
#include <utility>

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

// Where a flag's value is. `Either` is joined to it or else the next word.
enum class Value : std::uint8_t { None, Joined, Next, Either, Path };

struct Form {
  Role role;
  Value value;
  std::vector<std::string_view> flags;
};

// The first that fits counts.
const std::vector<Form>& forms() {
  using enum Role;
  using enum Value;
  static const std::vector<Form> all = {
      {Other,
       Next,
       {"-Xclang",
        "-Xassembler",
        "-Xpreprocessor",
        "-Xcompiler",
        "--param",
        "-mllvm",
        "-target",
        "-arch",
        "-iprefix",
        "-iwithprefix",
        "-iwithprefixbefore",
        "-imultilib",
        "-aux-info",
        "-dumpbase",
        "-dumpbase-ext",
        "-dumpdir",
        "-wrapper",
        "-specs",
        "-gencode",
        "-ccbin",
        "-B",
        "-ivfsoverlay",
        "--config",
        "-serialize-diagnostics"}},
      {Other, None, {"-undef"}},
      {Stop, None, {"-c", "-S"}},
      {NoCode, None, {"-E", "-M", "-MM", "-fsyntax-only", "-###"}},
      {Depfile, None, {"-MD", "-MMD", "-MP"}},
      {Depfile, Either, {"-MF", "-MT", "-MQ", "-MJ"}},
      {Depfile, Joined, {"-Wp,-MD,", "-Wp,-MMD,"}},
      {Parsing, Path, {"-I", "-isystem", "-iquote", "-idirafter", "--sysroot=", "--sysroot"}},
      {ForcedHeader, Path, {"-include-pch", "-include", "-imacros"}},
      {Parsing, Either, {"-D", "-U"}},
      {Parsing, Joined, {"-std=", "-stdlib="}},
      {Other, Joined, {"-ffp-contract=", "-flto"}},
      {Parsing,
       None,
       {"-ansi", "-funsigned-char", "-fsigned-char", "-fshort-enums", "-fwrapv", "-fno-wrapv",
        "-fno-strict-overflow", "-fstrict-aliasing", "-fno-strict-aliasing", "-frounding-math",
        "-fpack-struct", "-fms-extensions", "-fno-char8_t", "-fchar8_t", "-pthread"}},
      {Linking, Next, {"-Xlinker", "-z", "-u", "-e", "-T"}},
      {Linking, Either, {"-l", "-L"}},
      {Linking,
       Joined,
       {"-Wl,", "-fuse-ld=", "--ld-path=", "-static", "-shared-lib",
        "-rtlib=", "--rtlib=", "-unwindlib=", "--unwindlib="}},
      {Linking,
       None,
       {"-shared", "-rdynamic", "-pie", "-no-pie", "-s", "-r", "-nostdlib", "-nostartfiles",
        "-nodefaultlibs"}},
      {Output, Either, {"-o"}},
      {Other, Either, {"-x"}}};
  return all;
}

// Moves `at` past its words.
Argument read_flag(const Words& words, std::size_t& at, const fs::path& folder) {
  // As CMake names a precompiled header to Clang.
  if (at + 3 < words.size() && words[at] == "-Xclang" && words[at + 2] == "-Xclang" &&
      llvm::is_contained({"-include", "-include-pch"}, words[at + 1])) {
    at += 4;
    return {Role::ForcedHeader,
            words[at - 3],
            (folder / words[at - 1]).string(),
            {"-Xclang", words[at - 3], "-Xclang", words[at - 1]}};
  }
  if (words[at] == "--include" && at + 1 < words.size()) {
    at += 2;
    return {Role::ForcedHeader, "-include", words[at - 1], {"-include", words[at - 1]}};
  }
  const std::string& word = words[at++];
  for (const auto& [role, value, flags] : forms()) {
    const bool may_join = value != Value::None && value != Value::Next;
    const auto flag = std::ranges::find_if(flags, [&](std::string_view each) {
      return may_join ? word.starts_with(each) : word == each;
    });
    if (flag == flags.end()) continue;
    Argument argument{role, std::string(*flag), word.substr(flag->size()), {word}};
    if (argument.value.empty() && value != Value::None && value != Value::Joined &&
        at < words.size())
      argument.words.push_back(argument.value = words[at++]);
    if (value == Value::Path && !folder.empty() && fs::exists(folder / argument.value)) {
      argument.value = (folder / argument.value).string();
      argument.words = {
          flag->ends_with('=') ? argument.flag.substr(0, flag->size() - 1) : argument.flag,
          argument.value};
    }
    return argument;
  }
  return {Role::Other, word, "", {word}};
}

bool has_ending(const std::string& file, std::initializer_list<std::string_view> endings) {
  return llvm::is_contained(endings, fs::path(file).extension().string());
}

Argument input(const std::string& file, const std::string& language) {
  const bool is_source =
      language.empty()
          ? has_ending(file, {".c", ".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP", ".cp"})
          : language == "c" || language == "c++";
  return {is_source && file != "-" ? Role::Source : Role::OtherInput, "", file, {file}, language};
}

Words expanded(const Words& words, const fs::path& folder) {
  llvm::BumpPtrAllocator allocator;
  llvm::SmallVector<const char*> arguments;
  for (const std::string& word : words) arguments.push_back(word.c_str());
  // The compiler will say what is wrong with a response file.
  llvm::consumeError(llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine)
                         .setCurrentDir(folder.native())
                         .expandResponseFiles(arguments));
  return {arguments.begin(), arguments.end()};
}

bool is_named_as_compiler(const std::string& word) {
  static const std::regex names(
      R"((.*-)?(g?cc|CC|[cg]\+\+|clang(\+\+)?|i(cx|cpx|cc|cpc)|nv(cc|c|c\+\+)|mpi\w*(\+\+)?)(-?[0-9.]+)?)");
  return word.size() < 1000 && word.find('=') == std::string::npos && !word.starts_with('-') &&
         std::regex_match(fs::path(word).filename().string(), names) &&
         llvm::sys::findProgramByName(word);
}

// The words before the compiler's own name, as in `env -u LANG gcc`.
std::size_t prefix_length(const Words& words) {
  const auto own = std::ranges::find_if(words, [](const std::string& word) {
    return is_named_as_compiler(word) || word == "-o" || input(word, "").role == Role::Source;
  });
  return own != words.end() && is_named_as_compiler(*own) ? own - words.begin() : 0;
}

}  // namespace

Command::Command(const Words& words, const fs::path& folder) {
  const Words all = expanded(words, folder);
  std::size_t at = 0;
  const auto is_program = [](const std::string& word) {
    const auto program = llvm::sys::findProgramByName(word);
    return !word.starts_with('-') && input(word, "").role != Role::Source && program &&
           !has_ending(word, {".o", ".so", ".a"}) && word.find(".so.") == std::string::npos &&
           llvm::sys::fs::can_execute(*program);
  };
  for (const std::size_t end = prefix_length(all);
       at < all.size() && (at <= end || is_program(all[at])); ++at)
    compiler.push_back(all[at].find('/') == std::string::npos || !is_program(all[at])
                           ? all[at]
                           : (folder / all[at]).string());
  std::string language;
  while (at < all.size()) {
    if (all[at].size() < 2 || all[at][0] != '-') {
      // What follows an unknown flag, and is no file, is its value.
      const bool is_value = !arguments.empty() && arguments.back().role == Role::Other &&
                            arguments.back().words.size() == 1 && all[at] != "-" &&
                            input(all[at], language).role != Role::Source &&
                            !llvm::sys::fs::is_regular_file((folder / all[at]).native());
      if (is_value)
        arguments.back().words.push_back(all[at++]);
      else
        add_input(all[at++], language);
    } else if (Argument argument = read_flag(all, at, folder); argument.flag == "-x") {
      language = argument.value == "none" ? "" : argument.value;
    } else {
      arguments.push_back(std::move(argument));
    }
  }
}

bool Command::has(Role role) const {
  return std::ranges::count(arguments, role, &Argument::role) > 0;
}

const Argument* Command::last(const std::string& flag) const {
  const auto found = std::ranges::find(arguments.rbegin(), arguments.rend(), flag, &Argument::flag);
  return found == arguments.rend() ? nullptr : &*found;
}

Command Command::without(std::initializer_list<Role> roles) const {
  Command rest = *this;
  std::erase_if(rest.arguments,
                [&](const Argument& each) { return llvm::is_contained(roles, each.role); });
  return rest;
}

std::string Command::language_of(const Argument& source) const {
  if (!source.language.empty()) return source.language;
  const std::string name = fs::path(compiler.back()).filename().string();
  const bool is_for_cplusplus = name.find("++") != std::string::npos ||
                                name.find("cxx") != std::string::npos || name.ends_with("CC") ||
                                name.ends_with("icpx");
  return source.value.ends_with(".c") && !is_for_cplusplus ? "c" : "c++";
}

void Command::add(const Words& more) {
  // With a flag first, no input can be taken for part of the compiler.
  Words all = {"cc", "-c"};
  llvm::append_range(all, more);
  const Command parsed(all);
  llvm::append_range(arguments, llvm::drop_begin(parsed.arguments));
}

void Command::add_first(const Words& more) {
  const std::vector<Argument> later = std::exchange(arguments, {});
  add(more);
  llvm::append_range(arguments, later);
}

void Command::add_input(const std::string& file, const std::string& language) {
  arguments.push_back(input(file, language));
}

Words Command::words() const {
  Words all = compiler;
  std::string language;
  for (const Argument& argument : arguments) {
    if (argument.flag.empty() && argument.language != language) {
      language = argument.language;
      all.insert(all.end(), {"-x", language.empty() ? "none" : language});
    }
    llvm::append_range(all, argument.words);
  }
  return all;
}

Words split_words(const std::string& text) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

}  // namespace stencilcc::cli
