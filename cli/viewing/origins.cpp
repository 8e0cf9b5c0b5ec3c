#include "cli/viewing/origins.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace stencilcc::cli {
namespace {

// What is left of a line in any layout.
std::string squeezed(llvm::StringRef line) {
  std::string text = line.str();
  std::erase_if(text, [](char c) { return llvm::isSpace(c) || c == '\\' || c == '/'; });
  return text;
}

}  // namespace

std::vector<int> origins_of(const std::string& output, const std::string& marked,
                            const std::string& source) {
  std::vector<std::string> source_lines = {""};
  for (const llvm::StringRef line : llvm::split(source, '\n'))
    source_lines.push_back(squeezed(line));

  std::string stream;
  std::vector<int> origin_of_byte;
  std::size_t origin = 0;
  bool is_repeated = false;
  bool has_begun = false;  // Whether a line has followed the last directive.
  for (llvm::StringRef line : llvm::split(marked, '\n')) {
    if (line.consume_front("#line ") && !line.consumeInteger(10, origin)) {
      has_begun = false;
      continue;
    }
    if (line.starts_with("#pragma GCC diagnostic")) continue;
    // Only the marked text repeats the body of a loop by cache lines.
    is_repeated =
        (is_repeated || line.contains("STENCIL_ROW_ENDS(")) && !line.contains("STENCIL_ROW_DONE(");
    if (is_repeated) continue;
    const std::string text = squeezed(line);
    // Copied text goes on through the source, while a long statement of ours stays at its line.
    const bool is_copied =
        origin > 0 && origin + 1 < source_lines.size() &&
        (text.empty() || source_lines[origin + 1].starts_with(text) || text.starts_with("#pragma"));
    if (std::exchange(has_begun, true) && is_copied) ++origin;
    stream += text;
    origin_of_byte.resize(stream.size(), static_cast<int>(origin));
  }

  constexpr std::size_t farthest = 400;
  std::vector<int> origins;
  std::size_t position = 0;
  for (const llvm::StringRef line : llvm::split(output, '\n')) {
    const std::string text =
        line.ltrim().starts_with("#pragma GCC diagnostic") ? "" : squeezed(line);
    const std::size_t found =
        llvm::StringRef(stream).substr(position, text.size() + farthest).find(text);
    const bool is_known = !text.empty() && found != llvm::StringRef::npos;
    origins.push_back(is_known && !line.ltrim().starts_with("//") ? origin_of_byte[position + found]
                                                                  : 0);
    if (is_known) position += found + text.size();
  }
  return origins;
}

}  // namespace stencilcc::cli
