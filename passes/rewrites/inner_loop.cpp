#include "passes/rewrites/inner_loop.h"

#include <algorithm>
#include <iterator>

#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;

std::optional<PlacedLoop> inner_loop(Dependences& dependences, const PlacedLoop& outer,
                                     bool may_branch, Verdict& verdict) {
  const Region& region = dependences.region();
  const Scope body = inside(outer.scope, *outer.stmt);
  std::vector<Access> repeated;
  const auto repeat = [&](const Stmt& stmt, const Scope& scope) {
    for (const Expr* expr : expressions(stmt))
      std::ranges::move(reads(region, *expr, scope), std::back_inserter(repeated));
  };
  const std::set<SymbolId> variables = assigned(outer.loop().body);
  Scope scope = body;
  for (Block* block = &outer.loop().body; !block->empty();) {
    for (const Stmt& stmt : std::span(*block).first(block->size() - 1)) {
      const auto* declare = stmt.as<Declare>();
      if (!declare || region[declare->symbol].is_field() || variables.contains(declare->symbol))
        return std::nullopt;
      repeat(stmt, scope);
    }
    Stmt& last = block->back();
    repeat(last, scope);
    if (last.as<Loop>()) {
      verdict = dependences.no_conflict(repeated, accesses(region, {&last, 1}, scope), body, {});
      return PlacedLoop{&last, scope};
    }
    auto* branch = last.as<If>();
    if (!branch || !may_branch || !branch->else_body.empty()) break;
    scope = inside(scope, last);
    block = &branch->then_body;
  }
  return std::nullopt;
}

}  // namespace stencilcc::passes
