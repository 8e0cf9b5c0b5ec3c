#include "ir/region.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ir/polynomial.h"

namespace stencilcc::ir {

void Assumptions::require(SymbolId a, SymbolId b, Separation separation) {
  Separation& known = separate.try_emplace(std::minmax(a, b), separation).first->second;
  known = std::max(known, separation);
}

void Assumptions::add(const Assumptions& more) {
  for (const auto& [pair, separation] : more.separate) require(pair.first, pair.second, separation);
  rows_fit.insert(more.rows_fit.begin(), more.rows_fit.end());
}

SymbolId Region::add(Symbol symbol) {
  symbols.push_back(std::move(symbol));
  return static_cast<SymbolId>(symbols.size() - 1);
}

std::vector<SymbolId> Region::ids() const {
  std::vector<SymbolId> all(symbols.size());
  for (std::size_t n = 0; n < all.size(); ++n) all[n] = static_cast<SymbolId>(n);
  return all;
}

Expr Region::read(SymbolId id, std::vector<Expr> index) const {
  return ir::read(id, (*this)[id].type, std::move(index));
}

std::string name_at(const Region& region, const std::string& name, const std::vector<Expr>& point) {
  std::string result = name;
  for (const Expr& coordinate : point) {
    if (!coordinate->type.is_integer()) continue;
    const Polynomial position = Polynomial(coordinate).folded();
    const std::int64_t offset = position.constant_term();
    const auto counter = (position - offset).as_symbol();
    if (offset != 0 && counter && region[*counter].role == Role::Counter)
      result +=
          fmt::format("_{}{}{}", region[*counter].name, offset < 0 ? 'm' : 'p', std::abs(offset));
  }
  return result;
}

}  // namespace stencilcc::ir
