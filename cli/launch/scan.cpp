#include "cli/launch/scan.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "cli/depfile.h"
#include "cli/files.h"
#include "frontend/tooling.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

bool mentions_kernels(llvm::StringRef text, const Words& names) {
  if (std::ranges::any_of(names, [&](const std::string& name) { return text.contains(name); }))
    return true;
  for (const llvm::StringRef word : {"stencil", "scop"}) {
    for (std::size_t at = 0; (at = text.find(word, at)) != llvm::StringRef::npos;
         at += word.size()) {
      const llvm::StringRef before = text.take_front(at).rtrim(" \t\r\n\\\"(");
      const llvm::StringRef after = text.drop_front(at + word.size());
      if (before.ends_with_insensitive("pragma") || after.ltrim(" \t").starts_with("kernel"))
        return true;
    }
  }
  return false;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

class Scanner {
 public:
  Scanner(const Command& command, const Words& names) : names_(&names) {
    for (const Argument& argument : command.arguments) {
      if (argument.flag == "-iquote") for_quotes_.emplace_back(argument.value);
      if (argument.flag == "-I") for_all_.emplace_back(argument.value);
      if (argument.flag == "-isystem" || argument.flag == "-idirafter")
        of_the_system_.emplace_back(argument.value);
    }
    if (const char* more = std::getenv("CPATH"))
      for (const llvm::StringRef folder : llvm::split(more, ':'))
        for_all_.emplace_back(folder.str());
  }

  void read(const fs::path& file) {
    std::error_code ignored;
    if (!seen_.insert(fs::canonical(file, ignored)).second) return;
    const std::string text = contents_of(file);
    has_kernels = has_kernels || mentions_kernels(text, *names_);
    for (const frontend::IncludeLine& line : frontend::include_lines(text)) follow(line, file);
  }

  void follow(const frontend::IncludeLine& line, const fs::path& includer) {
    std::vector<fs::path> folders;
    if (line.is_quoted) {
      folders = for_quotes_;
      folders.insert(folders.begin(), includer.parent_path());
    }
    llvm::append_range(folders, for_all_);
    const auto has_it = [&](const fs::path& folder) { return is_file(folder / line.name); };
    const auto folder = std::ranges::find_if(folders, has_it);
    if (folder != folders.end() && !line.next) {
      inclusions.push_back({includer, line.name, *folder / line.name, line.place});
      read(*folder / line.name);
    } else if (line.name.empty() || line.next ||
               (line.is_quoted && std::ranges::none_of(of_the_system_, has_it))) {
      has_lost_track = true;
    }
  }

  std::vector<frontend::Inclusion> inclusions;
  bool has_kernels = false;
  bool has_lost_track = false;

 private:
  const Words* names_;
  std::vector<fs::path> for_quotes_;
  std::vector<fs::path> for_all_;
  std::vector<fs::path> of_the_system_ = {"/usr/include"};
  std::set<fs::path> seen_;
};

// Every kernel reads the first. The others are where it could be out of sight.
bool may_hold_translation(const fs::path& file) {
  if (file.extension() == ".so" || file.filename().string().find(".so.") != std::string::npos)
    return false;
  const auto bytes = llvm::MemoryBuffer::getFile(file.native(), /*IsText=*/false,
                                                 /*RequiresNullTerminator=*/false);
  return bytes && std::ranges::any_of(
                      std::array{"STENCIL_ORIGINAL", ".gnu.lto_", "BC\xC0\xDE", "!<thin>"},
                      [&](const char* mark) { return (*bytes)->getBuffer().contains(mark); });
}

}  // namespace

std::optional<std::vector<frontend::Inclusion>> scan_for_kernels(const Command& command,
                                                                 const Argument& source,
                                                                 const Words& names) {
  Scanner scanner(command, names);
  scanner.read(source.value);
  for (const Argument& argument : command.arguments)
    if (argument.flag == "-include") scanner.follow({argument.value, true}, "");
  if (scanner.has_kernels) return scanner.inclusions;
  if (!scanner.has_lost_track) return std::nullopt;

  // A macro names a header, or a wrapper knows where it is.
  Command question = command.without(
      {Role::Source, Role::OtherInput, Role::Output, Role::Stop, Role::Depfile, Role::Linking});
  question.add({"-MM", "-MP"});
  question.arguments.push_back(source);
  for (const std::string& file : files_with_empty_rules(capture(question.words()).output))
    if (mentions_kernels(contents_of(file), names)) return scanner.inclusions;
  return std::nullopt;
}

bool may_link_kernels(const Command& command) {
  std::vector<fs::path> files;
  for (const Argument& argument : command.arguments) {
    if (argument.role == Role::OtherInput) files.emplace_back(argument.value);
    if (argument.flag == "-Wl,")
      for (const llvm::StringRef word : llvm::split(argument.value, ','))
        if (word.ends_with(".a") || word.ends_with(".o")) files.emplace_back(word.str());
    if (argument.flag != "-l") continue;
    const std::string name =
        argument.value.starts_with(':') ? argument.value.substr(1) : "lib" + argument.value + ".a";
    for (const Argument& folder : command.arguments)
      if (folder.flag == "-L") files.push_back(fs::path(folder.value) / name);
    if (const char* more = std::getenv("LIBRARY_PATH"))
      for (const llvm::StringRef folder : llvm::split(more, ':'))
        files.push_back(fs::path(folder.str()) / name);
  }
  return std::ranges::any_of(
      files, [](const fs::path& file) { return is_file(file) && may_hold_translation(file); });
}

}  // namespace stencilcc::cli
