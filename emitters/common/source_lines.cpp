#include "emitters/common/source_lines.h"

#include <algorithm>

#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;

SourceLines::SourceLines(const Stmt& nest) {
  add(nest.location);
  visit(nest, [&](const Stmt& stmt) {
    // A loop of our own making does the work of what it holds.
    if (nest.location.line == 0) add(stmt.location);
    if (const auto* loop = stmt.as<Loop>())
      for (const Location& place : loop->merged) add(place);
  });
}

void SourceLines::add(const Location& place) {
  for (int line = std::max(place.line, 1); line <= std::max(place.line, place.last_line); ++line)
    lines_.insert(line);
}

bool SourceLines::overlaps(const SourceLines& other) const {
  return std::ranges::any_of(lines_, [&](int line) { return other.contains(line); });
}

std::string SourceLines::text() const {
  std::string text;
  for (const int line : lines_) {
    if (!contains(line - 1))
      text += (text.empty() ? "" : ",") + std::to_string(line);
    else if (!contains(line + 1))
      text += "-" + std::to_string(line);
  }
  return text;
}

}  // namespace stencilcc::emitters
