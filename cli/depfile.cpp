#include "cli/depfile.h"

#include <llvm/ADT/StringExtras.h>

#include <regex>

namespace stencilcc::cli {

std::string for_make(const std::string& file) {
  std::string text;
  for (const char c : file) {
    if (c == ' ' || c == '\t' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

std::string depfile_text(const std::string& target, const std::vector<std::string>& files) {
  std::string text = target + ":";
  for (const std::string& file : files) text += " \\\n  " + for_make(file);
  text += "\n";
  for (const std::string& file : llvm::drop_begin(files)) text += "\n" + for_make(file) + ":\n";
  return text;
}

std::vector<std::string> files_with_empty_rules(const std::string& text) {
  static const std::regex escape(R"(\\([ \t#])|\$(\$))");
  std::vector<std::string> files;
  for (llvm::StringRef line : llvm::split(text, '\n'))
    if (line.consume_back(":")) files.push_back(std::regex_replace(line.str(), escape, "$1$2"));
  return files;
}

}  // namespace stencilcc::cli
