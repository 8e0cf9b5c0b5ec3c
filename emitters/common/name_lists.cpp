#include "emitters/common/name_lists.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace stencilcc::emitters {

bool NameLists::List::takes(const List& other) const {
  return macro == other.macro && before == other.before && after == other.after &&
         names.size() < most_listed;
}

void NameLists::add_first(const std::string& macro, const std::string& name,
                          const std::string& after) {
  if (List own{macro, "", after}; lists_.empty() || !lists_.back().takes(own))
    lists_.push_back(std::move(own));
  lists_.back().names.push_back(name);
}

void NameLists::add_between(const std::string& macro, const std::string& before,
                            const std::string& name, const std::string& after) {
  const List own{macro, before, after};
  auto list = std::ranges::find_if(lists_, [&](const List& each) { return each.takes(own); });
  if (list == lists_.end()) list = lists_.insert(list, own);
  list->names.push_back(name);
}

bool NameLists::end_with(const std::string& macro) {
  if (!lists_.empty()) lists_.back().macro = macro;
  return !lists_.empty();
}

std::string NameLists::text() const {
  std::string text;
  for (const auto& [macro, before, after, names] : lists_) {
    const std::string list = fmt::to_string(fmt::join(names, ", "));
    std::vector<std::string> arguments = {
        before, names.size() > 1 && !after.empty() ? "(" + list + ")" : list, after};
    std::erase(arguments, "");
    text += names.empty() ? before : fmt::format("{}({});\n", macro, fmt::join(arguments, ", "));
  }
  return text;
}

}  // namespace stencilcc::emitters
