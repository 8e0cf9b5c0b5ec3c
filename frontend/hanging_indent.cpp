#include "frontend/hanging_indent.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <utility>
#include <vector>

namespace stencilcc::frontend {
namespace {

constexpr std::size_t hanging_indent = 4;

// A line may end after this, where at most so many calls, subscripts and braces are open.
struct LineEnd {
  llvm::StringRef token;
  int depth = 0;
};

std::vector<llvm::StringRef> cut_after(llvm::StringRef text, llvm::ArrayRef<LineEnd> ends) {
  std::vector<llvm::StringRef> pieces;
  std::vector<int> depths = {0};
  std::size_t start = 0;
  bool is_quoted = false;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const char letter = text[at];
    is_quoted = is_quoted != (letter == '"');
    if (is_quoted) continue;
    const bool is_attached = text[at - 1] != ' ' && text[at - 1] != '(';
    const auto is_here = [&](const LineEnd& end) {
      return depths.back() <= end.depth && text.take_front(at).ends_with(end.token);
    };
    if (llvm::StringRef("([{").contains(letter))
      depths.push_back(depths.back() + (is_attached || letter == '{' ? 1 : 0));
    else if (llvm::StringRef(")]}").contains(letter) && depths.size() > 1)
      depths.pop_back();
    else if (letter == ' ' && llvm::any_of(ends, is_here))
      pieces.push_back(text.slice(std::exchange(start, at + 1), at));
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

std::vector<std::string> filled(llvm::ArrayRef<llvm::StringRef> pieces, std::size_t margin,
                                std::size_t columns) {
  std::vector<std::string> lines = {std::string(margin, ' ') + pieces[0].str()};
  for (const llvm::StringRef piece : pieces.drop_front())
    if (lines.back().size() + 1 + piece.size() <= columns)
      lines.back() += " " + piece.str();
    else
      lines.push_back(std::string(margin + hanging_indent, ' ') + piece.str());
  return lines;
}

// Whether the next line belongs with this one, after which so many parentheses are open.
bool goes_on(llvm::StringRef line, std::ptrdiff_t open) {
  if (line.ends_with("\\")) return true;
  if (line.empty() || line.starts_with('#') || line.ltrim().starts_with("//")) return false;
  if (line.back() == ';') return open > 0;
  return !llvm::StringRef("{}):").contains(line.back()) && !llvm::isAlpha(line.back());
}

// The lines of one statement or head, laid out anew if that makes them fewer.
std::vector<std::string> refilled(llvm::ArrayRef<llvm::StringRef> lines, std::size_t columns) {
  static const std::vector<std::vector<LineEnd>> ways = {
      {{",", 1}, {";"}}, {{",", 1}, {" &&", 1}, {" ||", 1}}, {{",", 2}}, {{" +"}, {" -"}, {" ?"}}};
  std::vector<std::string> best(lines.begin(), lines.end());
  if (lines.size() < 3) return best;
  std::string text;
  for (const llvm::StringRef line : lines)
    text += (text.empty() || text.back() == '(' ? "" : " ") + line.ltrim().str();
  // White space may matter in these.
  if (text.find_first_of("#\\'") != std::string::npos || llvm::StringRef(text).contains("//"))
    return best;
  // A loop's head is broken only between its parts.
  for (const std::vector<LineEnd>& ends :
       llvm::ArrayRef(ways).take_front(text.starts_with("for (") ? 1 : ways.size()))
    if (auto own =
            filled(cut_after(text, ends), lines[0].size() - lines[0].ltrim().size(), columns);
        own.size() < best.size() &&
        llvm::all_of(own, [&](const std::string& line) { return line.size() <= columns; }))
      best = std::move(own);
  return best;
}

}  // namespace

std::string with_hanging_indent(const std::string& code, std::size_t columns) {
  // A plug-in's text may have raw strings and comments of several lines.
  if (llvm::StringRef(code).contains("R\"") || llvm::StringRef(code).contains("/* ")) return code;
  std::vector<std::string> output;
  std::vector<llvm::StringRef> lines;
  std::ptrdiff_t open = 0;
  for (const llvm::StringRef line : llvm::split(code, '\n')) {
    lines.push_back(line);
    open += llvm::count(line, '(') - llvm::count(line, ')');
    if (goes_on(line, open)) continue;
    llvm::append_range(output, refilled(std::exchange(lines, {}), columns));
    open = 0;
  }
  output.insert(output.end(), lines.begin(), lines.end());
  return llvm::join(output, "\n");
}

}  // namespace stencilcc::frontend
