// The arrays from before a site that only hold its intermediate values.
#include <algorithm>

#include "frontend/builder.h"
#include "frontend/mentions.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

// The objects that hold an External, outermost first, and then itself.
std::vector<Builder::Link> Builder::links_to(SymbolId id) const {
  const Outside& origin = origins_.at(id);
  std::vector<Link> links = region_[id].is_field() ? origin.owners : std::vector<Link>();
  links.emplace_back(origin.decl, origin.spelling);
  return links;
}

// The clause may name the array itself, or an object that holds it.
void Builder::apply_scratch(SymbolId id) {
  ir::Symbol& symbol = region_[id];
  for (const Link& named : links_to(id)) {
    const auto is_it = [&](const std::string& name) {
      return is_meant(name, named.first, named.second);
    };
    if (std::ranges::none_of(kernel_.pragma->scratch, is_it)) continue;
    const bool is_dead = !usage_.touched_after(kernel_.function, named.first, site_);
    if (symbol.is_field() && ir::assigned(region_.body).contains(id))
      facts_.scratch[named.first->getNameAsString()] |= is_dead;
    if (!is_dead) continue;
    symbol.is_reentered = usage_.repeats(kernel_.function, site_);
    if (symbol.is_field() || !symbol.is_reentered) symbol.live_out = false;
  }
}

// Whether nothing but this symbol, in this region, can read the array. If lowering then finds that
// each read has a store before it, no run of the site reads what an earlier one left.
bool Builder::is_confined(SymbolId id) const {
  // A branch that is left out could skip those stores.
  if (!unit_.mentions || !optional_.empty() || !region_[id].path.empty()) return false;
  const auto path = llvm::to_vector(llvm::make_first_range(links_to(id)));
  const clang::ValueDecl* owner = unit_.mentions->confined_owner(path, kernel_.function, site_);
  // The same member of a neighbour may be this one in the next call.
  if (!owner || (holders_.contains(owner) && holders_.at(owner).size() > 1)) return false;
  return llvm::none_of(origins_, [&](const auto& other) {
    return other.first != id && region_[other.first].is_field() &&
           other.second.decl == path.back() &&
           llvm::is_contained(llvm::make_first_range(links_to(other.first)), owner);
  });
}

// Notes the arrays that `scratch` could name, and does without the clause where that is safe.
void Builder::find_work_arrays() {
  const ir::Uses used = ir::uses(region_.body);
  std::vector<SymbolId> stored;
  std::map<std::string, int> meanings;
  for (const SymbolId id : ir::assigned(region_.body)) {
    if (!origins_.contains(id) || !region_[id].is_field()) continue;
    stored.push_back(id);
    for (const auto& [decl, spelling] : links_to(id))
      if (decl) ++meanings[decl->getNameAsString()];
  }

  for (const SymbolId id : stored) {
    ir::Symbol& symbol = region_[id];
    if (!symbol.live_out || !used.read.contains(id) || swapped_.contains(id) ||
        is_seen_by_team(nullptr))
      continue;
    const std::vector<Link> links = links_to(id);
    const auto named = llvm::find_if(llvm::reverse(links), [&](const Link& link) {
      return link.first && scope_.can_access(link.first) && !unit_.is_system(link.first);
    });
    if (named == links.rend()) continue;
    const std::string name = named->first->getNameAsString();
    const bool is_proved = is_confined(id);
    if (is_proved) {
      symbol.live_out = false;
      symbol.is_reentered = true;
    }
    if (meanings[name] == 1 && is_meant(name, named->first, named->second) &&
        !usage_.touched_after(kernel_.function, named->first, site_))
      facts_.work_arrays[symbol.spelling] = {name, object_id(named->first), is_proved};
  }
}

}  // namespace stencilcc::frontend
