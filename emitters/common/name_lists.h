// Statements that say one thing of several names: see stencil/lists.h.
#pragma once

#include <string>
#include <vector>

namespace stencilcc::emitters {

inline constexpr std::size_t most_listed = 8;  // By STENCILCC_EACH.

// Gathers the names of which the same is said. The statements are in the order of their first
// names.
class NameLists {
 public:
  // `macro(a, after)` or `macro((a, b), after)`. It joins only the statement just before it.
  void add_first(const std::string& macro, const std::string& name, const std::string& after);
  // `macro(before, a, after)` or `macro(before, (a, b), after)`. It joins any.
  void add_between(const std::string& macro, const std::string& before, const std::string& name,
                   const std::string& after);
  // `macro(before, a, b)`, where `before` may be empty. It joins any.
  void add_last(const std::string& macro, const std::string& before, const std::string& name) {
    add_between(macro, before, name, "");
  }
  // Text that stands alone.
  void add(std::string text) { lists_.push_back({.before = std::move(text)}); }
  // Gives the last statement another macro. False if there is none.
  bool end_with(const std::string& macro);

  [[nodiscard]] std::string text() const;

 private:
  struct List {
    std::string macro;
    std::string before;
    std::string after;
    std::vector<std::string> names;

    [[nodiscard]] bool takes(const List& other) const;
  };

  std::vector<List> lists_;
};

}  // namespace stencilcc::emitters
