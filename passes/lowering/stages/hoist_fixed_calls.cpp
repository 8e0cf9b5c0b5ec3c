// A compiler works out `exp(rate)` itself if it knows the rate, and rounds better than the C
// library does. A functor only gets the user's constants at run time, so the host makes such calls
// for it.

#include <map>

#include "ir/analysis/scope.h"
#include "ir/folding.h"
#include "ir/stages.h"
#include "ir/walk.h"
#include "passes/lowering/stages/steps.h"
#include "passes/shared/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Returns the definitions that go before the computation.
Block hoist(Region& region, Stmt& stmt) {
  Block& body = stmt.as<Computation>()->body;
  const std::set<SymbolId> varying = declared(body);
  const std::set<SymbolId> variables = assigned(body);
  Substitution fixed;  // The stages' own constants.
  Block definitions;
  std::map<Expr, Expr> names;
  const auto hoisted = [&](const Expr& node) {
    if (!is_inexact_call(node)) return node;
    const Expr call = substitute(node, fixed);
    if (!is_invariant(call, varying)) return node;
    const auto [entry, is_new] = names.try_emplace(call);
    if (is_new) {
      const SymbolId id = region.add({.name = "factor", .type = call->type});
      definitions.push_back({Declare{id, call}, stmt.location});
      entry->second = region.read(id);
    }
    return entry->second;
  };
  modify(body, [&](Stmt& inner) {
    for (Expr* expr : expressions(inner)) *expr = rewrite(*expr, hoisted);
    const auto* declare = inner.as<Declare>();
    if (!declare || !declare->value || region[declare->symbol].is_field() ||
        variables.contains(declare->symbol))
      return;
    if (const Expr value = substitute(*declare->value, fixed); is_invariant(value, varying))
      fixed[declare->symbol] = value;
  });
  if (!definitions.empty()) remove_unused(region, body);
  return definitions;
}

}  // namespace

void hoist_fixed_calls(Region& region) {
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      if (!block[n].as<Computation>()) continue;
      Block result = hoist(region, block[n]);
      result.push_back(std::move(block[n]));
      replace(block, n, std::move(result));
    }
  });
}

}  // namespace stencilcc::passes
