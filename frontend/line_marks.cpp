#include "frontend/line_marks.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace stencilcc::frontend {

std::string line_directive(int line, const std::string& file) {
  std::string name;
  for (const char c : file) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || c == '?') name += '\\';
    name += byte < ' ' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return fmt::format("#line {} \"{}\"\n", line, name);
}

std::string pin_lines(const std::string& code, int line, const std::string& file) {
  std::string result;
  // A directive may not stand among a macro's arguments, or after a backslash.
  bool may_break = true;
  bool is_in_directive = false;
  for (llvm::StringRef rest = code; !rest.empty();) {
    const auto [whole, after] = rest.split('\n');
    rest = after;
    llvm::StringRef text = whole.trim();
    if (text.consume_front("#line ")) {
      text.getAsInteger(10, line);
      may_break = true;
      continue;
    }
    const bool is_code = !text.empty() && !text.starts_with("//");
    if (is_code && may_break && line > 0) result += line_directive(line, file);
    result += whole.str() + '\n';
    if (!is_code) continue;
    is_in_directive = is_in_directive || text.starts_with('#');
    may_break =
        is_in_directive ? !text.ends_with("\\") : llvm::StringRef(";{}").contains(text.back());
    is_in_directive = is_in_directive && !may_break;
  }
  return result;
}

}  // namespace stencilcc::frontend
