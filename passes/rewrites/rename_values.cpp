#include "passes/rewrites/rename_values.h"

#include <algorithm>

#include "ir/analysis/lifetimes.h"
#include "ir/walk.h"

namespace stencilcc::passes {

using namespace ir;

namespace {

// The numbers, in the text's order, of the first and the last statement that a value lives through.
using Span = std::pair<std::size_t, std::size_t>;

// It covers whole statements of the innermost block that holds all uses.
std::optional<Span> span_of(const Block& block, SymbolId id, std::size_t& number) {
  std::optional<Span> whole;
  std::vector<Span> parts;
  for (const Stmt& stmt : block) {
    const std::size_t first = number++;
    for (const Block* inner : blocks(stmt))
      if (const auto within = span_of(*inner, id, number)) parts.push_back(*within);
    if (std::ranges::any_of(expressions(stmt),
                            [&](const Expr* expr) { return mentions(*expr, id); }))
      parts.emplace_back(first, number - 1);
    if (!parts.empty() && parts.back().second >= first)
      whole = {whole ? whole->first : first, number - 1};
  }
  if (parts.size() != 1) return whole;
  return parts[0];
}

}  // namespace

RenamedValues::RenamedValues(Region& region) : region_(&region) {
  Dependences dependences(region);
  for (const SymbolId field : temporary_fields(region)) {
    if (region[field].role != Role::External) continue;
    const Lifetimes all = lifetimes(dependences, region.body, field);
    Verdict verdict = all.complete;
    verdict &= dependences.separate_from_all(field);
    if (!verdict || all.found.size() < 2) continue;
    region.assumptions.add(verdict.assumptions);
    for (const Lifetime& lifetime : all.found) {
      Symbol name = region[lifetime.field];
      name.sharing = Sharing::None;
      name.view_of.reset();
      const SymbolId id = region.add(std::move(name));
      Value& value =
          values_[id] = {lifetime.field,
                         accesses_to(region, lifetime.statements(), lifetime.scope, lifetime.field),
                         lifetime.scope};
      std::erase_if(value.stores, std::not_fn(&Access::write));
      Block own(lifetime.statements().begin(), lifetime.statements().end());
      rename(own, {{lifetime.field, id}});
      std::ranges::move(own, lifetime.statements().begin());
    }
  }
}

// Whether the source stored `into` wherever the value is stored, and whenever.
bool RenamedValues::fits(Model& model, SymbolId id, SymbolId into) const {
  const Value& own = values_.at(id);
  const Value& other = values_.at(into);
  const Region& region = *region_;
  if (region[id].type != region[into].type || region[id].axes.size() != region[into].axes.size() ||
      levels(own.scope).size() + levels(other.scope).size() > 0)
    return false;
  Set room = Set::nothing();
  for (const Access& store : other.stores)
    if (has_known_index(model, store) && model.is_exact(store.scope))
      room = room | touched(model, store).exists(Model::is_counter);
  return (region[into].axes.size() < 2 || region.assumptions.rows_fit.contains(other.home)) &&
         std::ranges::all_of(own.stores, [&](const Access& store) {
           return touched(model, store).exists(Model::is_counter).implies(room);
         });
}

bool RenamedValues::give_back() {
  Model model(*region_);
  std::map<Span, std::vector<SymbolId>> living;
  for (const auto& [id, value] : values_) {
    std::size_t number = 0;
    if (const auto span = span_of(region_->body, id, number)) living[*span].push_back(id);
  }
  std::map<SymbolId, std::size_t> free_from;
  std::map<SymbolId, SymbolId> homes;
  for (const auto& [span, ids] : living) {
    for (const SymbolId id : ids) {
      const std::size_t first = span.first;
      const auto is_free = [&](SymbolId value) {
        return free_from[region_->owner(values_.at(value).home)] <= first;
      };
      const auto host =
          is_free(id) ? values_.find(id) : std::ranges::find_if(values_, [&](const auto& other) {
            return is_free(other.first) && fits(model, id, other.first);
          });
      if (host == values_.end()) return false;
      homes[id] = host->second.home;
      free_from[region_->owner(host->second.home)] = span.second + 1;
    }
  }
  rename(region_->body, homes);
  for (const auto& [id, value] : values_)
    (*region_)[id] = {.name = (*region_)[id].name, .type = (*region_)[id].type};
  return true;
}

}  // namespace stencilcc::passes
