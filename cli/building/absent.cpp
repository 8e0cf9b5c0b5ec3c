#include "cli/building/absent.h"

#include <llvm/Support/FileSystem.h>

#include <filesystem>

#include "cli/files.h"
#include "frontend/tooling.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

void add_if_absent(const fs::path& file, std::set<std::string>& absent) {
  if (!llvm::sys::fs::is_regular_file(file.native())) absent.insert(file);
}

// A macro may give `__has_include` its argument, so a file that has one offers all that could be a
// header's name on its directives' lines.
void add_tested_names(llvm::StringRef text, std::set<std::string>& names) {
  if (!text.contains("__has_include")) return;
  for (std::size_t at = 0; (at = text.find_first_of("<\"", at)) != llvm::StringRef::npos; ++at) {
    const std::size_t end = text.find_first_of(" \t\n<>\"", at + 1);
    if (end != llvm::StringRef::npos && end > at + 1 &&
        text[end] == (text[at] == '<' ? '>' : '"') &&
        text.slice(text.rfind('\n', at) + 1, at).find_first_of("#(") != llvm::StringRef::npos)
      names.insert(text.slice(at + 1, end).str());
  }
}

}  // namespace

std::set<std::string> headers_looked_for(const Words& files, const Words& folders) {
  std::set<std::string> names;
  std::set<std::string> absent;
  for (const std::string& file : files) {
    const std::string text = contents_of(file);
    std::set<std::string> own;
    add_tested_names(text, own);
    for (const frontend::IncludeLine& line : frontend::include_lines(text))
      (line.is_quoted ? own : names).insert(line.name);
    for (const std::string& name : own) add_if_absent(fs::path(file).parent_path() / name, absent);
    names.merge(own);
    // A macro may have named it.
    for (const std::string& folder : folders)
      if (file.starts_with(folder + "/")) names.insert(file.substr(folder.size() + 1));
  }
  names.erase("");
  for (const std::string& name : names)
    for (const std::string& folder : folders) add_if_absent(fs::path(folder) / name, absent);
  return absent;
}

std::set<std::string> libraries_looked_for(const Command& command) {
  std::set<std::string> absent;
  for (const Argument& folder : command.arguments)
    for (const Argument& library : command.arguments)
      if (folder.flag == "-L" && library.flag == "-l")
        for (const char* ending : {".so", ".a"})
          add_if_absent(fs::path(folder.value) / ("lib" + library.value + ending), absent);
  return absent;
}

}  // namespace stencilcc::cli
