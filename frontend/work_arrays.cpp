// The arrays from before a site that only hold its intermediate values.
#include <algorithm>

#include "frontend/builder.h"
#include "frontend/mentions.h"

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
  std::vector<Extent> left_out;
  for (const Optional& branch : optional_) left_out.push_back(branch.extent);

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
    const auto path = llvm::to_vector(llvm::make_first_range(links));
    const bool is_proved = unit_.mentions && symbol.path.empty() &&
                           unit_.mentions->is_confined(path, kernel_.function, site_, left_out);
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
