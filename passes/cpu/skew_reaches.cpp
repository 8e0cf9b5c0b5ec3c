#include "passes/cpu/skew_reaches.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "passes/cpu/wraps.h"

namespace stencilcc::passes {
using namespace ir;

std::map<SymbolId, Polynomial> origins_along(
    const Model& model, const SweptAxis& axis, const std::set<SymbolId>& changing,
    const std::vector<Access>& all, const std::function<bool(SymbolId, SymbolId)>& are_one) {
  const auto is_stable = [&](const Expr& atom) { return model.is_stable(atom); };
  std::map<SymbolId, Polynomial> origins;
  for (const SymbolId id : changing) {
    std::map<Polynomial::Monomial, std::int64_t> shared;
    bool is_first = true;
    for (const Access& access : all) {
      if (access.index.empty() || !are_one(id, access.symbol)) continue;
      const auto terms = Polynomial(access.index[axis.of_field.at(access.symbol)]).folded().terms();
      if (std::exchange(is_first, false)) shared = terms;
      std::erase_if(shared, [&](const auto& term) {
        return term.first.empty() || !std::ranges::all_of(term.first, is_stable) ||
               !terms.contains(term.first) || terms.at(term.first) != term.second;
      });
    }
    Polynomial& origin = origins[id];
    for (const auto& [product, factor] : shared)
      origin = origin + Polynomial::term(product, factor);
  }
  const Polynomial first = origins.empty() ? Polynomial() : origins.begin()->second;
  for (auto& [id, origin] : origins) origin = origin - first;
  return origins;
}

std::optional<std::int64_t> small_reach(Model& model, const Scope& scope,
                                        const Polynomial& offset) {
  constexpr std::int64_t farthest = 4;
  if (!model.is_positional(offset.expr(wide_type()))) return std::nullopt;
  const Set domain = model.domain(scope);
  const auto is_within = [&](std::int64_t reach) {
    return model.proves_nonnegative(domain, offset + reach) &&
           model.proves_nonnegative(domain, Polynomial(reach) - offset);
  };
  if (!is_within(farthest)) return std::nullopt;
  std::int64_t reach = 1;
  while (reach < farthest && !is_within(reach)) ++reach;
  return reach;
}

std::optional<std::int64_t> distance(const FieldReach& a, const FieldReach& b) {
  std::optional<std::int64_t> most;
  for (const auto& [stores, others] :
       {std::pair(&a.written, &b.written), {&a.written, &b.read}, {&b.written, &a.read}})
    for (const std::int64_t store : *stores)
      for (const std::int64_t other : *others)
        most = std::max(most.value_or(0), std::abs(store - other));
  return most;
}

std::optional<Reaches> ReachSurvey::reaches_of(const std::vector<Piece>& pieces, SweptAxis& axis) {
  const Region& region = model_->region();
  Reaches reaches;
  for (const Piece& piece : pieces) {
    const Polynomial own = piece.index(region);
    for (const Access& access : request_->shared_accesses(region, {piece.stmt, 1}, piece.scope)) {
      const bool changes = changing_->contains(access.symbol);
      const auto like = std::ranges::find_if(*changing_, [&](SymbolId id) {
        return changes ? id == access.symbol : region[id].axes.size() == access.index.size();
      });
      if (like == changing_->end()) continue;
      const Polynomial place = axis.place(*like, access.index);
      const auto offset = (place - own).as_constant();
      if (!offset) irregular_.insert(access.symbol);
      FieldReach& reach = reaches[access.symbol];
      std::set<std::int64_t>& offsets = access.write ? reach.written : reach.read;
      if (offset || !changes) {
        offsets.insert(offset.value_or(0));
      } else if (const auto near = small_reach(*model_, access.scope, place - own)) {
        offsets.insert({-*near, *near});
      } else if (const auto wrap = find_wrap(*model_, axis, access.scope, own, place)) {
        reach.wraps = true;
        axis.margin = std::max(axis.margin, wrap->margin);
        if (wrap->has_neighbours) offsets.insert({-wrap->margin, wrap->margin});
      } else {
        return std::nullopt;
      }
      if (changes && !offsets.empty())
        radius_ = std::max({radius_, -*offsets.begin(), *offsets.rbegin()});
      followed_[access.symbol].insert({&axis, axis.of_field.at(*like), axis.origins.at(*like)});
    }
  }
  return reaches;
}

bool ReachSurvey::follows(SymbolId field, SymbolId other) const {
  return followed_.contains(field) && followed_.contains(other) &&
         followed_.at(field) == followed_.at(other) && !irregular_.contains(field);
}

}  // namespace stencilcc::passes
