#include "emitters/common/name_lists.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace stencilcc::emitters {

void NameLists::add_first(const std::string& macro, const std::string& name,
                          const std::string& after) {
  if (lists_.empty() || lists_.back().head != macro + "(" || lists_.back().after != after ||
      lists_.back().names.size() == most_listed)
    lists_.push_back({macro + "(", {}, after});
  lists_.back().names.push_back(name);
}

void NameLists::add_last(const std::string& macro, const std::string& before,
                         const std::string& name) {
  const std::string head = fmt::format("{}({}, ", macro, before);
  auto list = std::ranges::find_if(lists_, [&](const List& each) {
    return each.head == head && each.names.size() < most_listed;
  });
  if (list == lists_.end()) list = lists_.insert(list, {head});
  list->names.push_back(name);
}

std::string NameLists::text() const {
  std::string text;
  for (const auto& [head, names, after] : lists_) {
    const std::string list = fmt::format("{}", fmt::join(names, ", "));
    if (names.empty())
      text += head;
    else if (after.empty())
      text += fmt::format("{}{});\n", head, list);
    else
      text += fmt::format("{}{}, {});\n", head, names.size() > 1 ? "(" + list + ")" : list, after);
  }
  return text;
}

}  // namespace stencilcc::emitters
