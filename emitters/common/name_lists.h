// Statements that say one thing of several names: see stencil/lists.h.
#pragma once

#include <string>
#include <vector>

namespace stencilcc::emitters {

inline constexpr std::size_t most_listed = 8;  // By STENCILCC_EACH.

// Gathers the names of which the same is said.
class NameLists {
 public:
  // `macro(a, after)` or `macro((a, b), after)`. It joins only the statement just before it.
  void add_first(const std::string& macro, const std::string& name, const std::string& after);
  // `macro(before, a, b)`. It joins any.
  void add_last(const std::string& macro, const std::string& before, const std::string& name);
  // Text that stands alone.
  void add(std::string text) { lists_.push_back({.head = std::move(text)}); }

  [[nodiscard]] std::string text() const;

 private:
  struct List {
    std::string head;
    std::vector<std::string> names;
    std::string after;
  };

  std::vector<List> lists_;
};

}  // namespace stencilcc::emitters
