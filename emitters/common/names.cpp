#include "emitters/common/names.h"

#include <algorithm>
#include <cctype>

#include "ir/identifiers.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;

void Names::reserve(std::string_view code) {
  for (std::string& name : identifiers_in(code)) scopes_.back().insert(std::move(name));
}

bool Names::is_taken(const std::string& name) const {
  return macros_->contains(name) ||
         std::ranges::any_of(scopes_, [&](const auto& scope) { return scope.contains(name); });
}

std::string Names::fresh(const std::string& hint) {
  return *scopes_.back()
              .insert(unused_name(hint, [&](const std::string& name) { return is_taken(name); }))
              .first;
}

const std::string& Names::declare(const Region& region, SymbolId id) {
  return symbols_[id] = fresh(region[id].name);
}

const std::string& Names::of(const Region& region, SymbolId id) const {
  const SymbolId owner = region.owner(id);
  return region[owner].role == Role::External && !symbols_.contains(owner) ? region[owner].spelling
                                                                           : symbols_.at(owner);
}

}  // namespace stencilcc::emitters
