// Checks on entry that the levels of one array that a stencil reads and stores to are different.
//
//   for (i ...) u[next, i] = u[now, i - 1] + u[now, i + 1];        check next != now
//
// It is asked only if that alone keeps a loop sequential.
#include <fmt/format.h>

#include "ir/analysis/dependence.h"
#include "ir/walk.h"
#include "passes/normalize/entry_facts.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {

using namespace ir;

namespace {

// Pairs of scalars that pick a stored level and one that is used at another point.
std::set<std::pair<SymbolId, SymbolId>> levels_in(Model& model, const std::vector<Access>& all) {
  const auto level = [&](const Expr& index) {
    return model.is_stable(index) ? Polynomial(index).as_symbol() : std::nullopt;
  };
  std::set<std::pair<SymbolId, SymbolId>> pairs;
  for (const Access& store : all) {
    for (std::size_t axis = 0; store.write && axis < store.index.size(); ++axis) {
      const auto stored = level(store.index[axis]);
      for (const Access& other : stored ? std::span(all) : std::span<const Access>()) {
        if (other.symbol != store.symbol || other.index.empty()) continue;
        std::vector<Expr> beside = other.index;
        beside[axis] = store.index[axis];
        if (const auto used = level(other.index[axis]);
            used && used != stored && beside != store.index)
          pairs.insert(std::minmax(*stored, *used));
      }
    }
  }
  return pairs;
}

}  // namespace

void check_time_levels(Region& region) {
  if (region.platform != Platform::Host || region.distribution) return;
  Dependences dependences(region);
  std::set<std::pair<SymbolId, SymbolId>> needed;
  const auto differ = [&](const std::pair<SymbolId, SymbolId>& pair) {
    return binary(Op::NotEqual, region.read(pair.first), region.read(pair.second));
  };
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (const Stmt& stmt : block) {
      const auto* loop = stmt.as<Loop>();
      if (!loop) continue;
      auto pairs = levels_in(dependences.model(), accesses(region, loop->body, scope));
      if (pairs.empty() || dependences.is_parallel(*loop, scope)) continue;
      Scope apart = scope;
      for (const auto& pair : pairs) apart = under(apart, differ(pair));
      if (dependences.is_parallel(*loop, apart)) needed.merge(pairs);
    }
  });
  for (const auto& pair : needed)
    require_on_entry(
        region, differ(pair),
        fmt::format("{} and {} are one level", region[pair.first].name, region[pair.second].name));
}

}  // namespace stencilcc::passes
