// A set of lines of the source, as comments and profiles name them.
#pragma once

#include <set>
#include <string>

#include "ir/stmt.h"

namespace stencilcc::emitters {

class SourceLines {
 public:
  SourceLines() = default;
  explicit SourceLines(const ir::Location& place) { add(place); }
  // Those whose work is done in the nest.
  explicit SourceLines(const ir::Stmt& nest);

  void add(const ir::Location& place);
  void add(const SourceLines& more) { lines_.insert(more.lines_.begin(), more.lines_.end()); }
  [[nodiscard]] bool contains(int line) const { return lines_.contains(line); }
  [[nodiscard]] const std::set<int>& all() const { return lines_; }
  [[nodiscard]] bool overlaps(const SourceLines& other) const;
  // `4-6,9`
  [[nodiscard]] std::string text() const;
  // `Lines 4-6,9`
  [[nodiscard]] std::string title() const {
    return (lines_.size() > 1 ? "Lines " : "Line ") + text();
  }

 private:
  std::set<int> lines_;
};

}  // namespace stencilcc::emitters
