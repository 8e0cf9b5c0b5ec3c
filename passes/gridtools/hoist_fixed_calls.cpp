// A compiler works out `exp(rate)` itself if it knows the rate, and rounds better than the C
// library does. A functor only gets the user's constants at run time, so the host makes such calls
// for it. It also writes `pow(x, 2)` as `x * x`, so the functor is told what the compiler knows.

#include <map>

#include "ir/analysis/scope.h"
#include "ir/gridtools/stages.h"
#include "ir/libm_barrier.h"
#include "ir/library.h"
#include "ir/walk.h"
#include "passes/gridtools/steps.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_real_power(const Expr& call) {
  return call->type.kind == Kind::Floating && call->intrinsic == Intrinsic::Pow;
}

// Whether a functor would get part of it as a parameter.
bool comes_at_run_time(const Expr& value) {
  return any(value, [](const Expr& node) {
    return node->op == Op::Read || (node->op == Op::Constant && !node->value);
  });
}

// Returns the definitions that go before the computation.
Block hoist(Region& region, Stmt& stmt) {
  Block& body = stmt.as<Computation>()->body;
  const std::set<SymbolId> varying = declared(body);
  const std::set<SymbolId> variables = assigned(body);
  Substitution fixed;  // The stages' own constants.
  Block definitions;
  std::map<Expr, Expr> names;
  const auto on_host = [&](const char* name, const Expr& value) {
    const auto [entry, is_new] = names.try_emplace(value);
    if (is_new) {
      const SymbolId id = region.add({.name = name, .type = value->type});
      definitions.push_back({Declare{id, value}, stmt.location});
      entry->second = region.read(id);
    }
    return entry->second;
  };
  const auto hoisted = [&](const Expr& node) {
    if (!is_inexact_call(node)) return node;
    const Expr whole = substitute(node, fixed);
    if (is_invariant(whole, varying)) return on_host("factor", whole);
    if (!is_real_power(node)) return node;
    for (const std::size_t n : {1, 0}) {
      const Expr& argument = whole->operands[n];
      if (is_invariant(argument, varying) && comes_at_run_time(argument))
        return call(n == 1 ? Intrinsic::PowTo : Intrinsic::PowOf, node->type,
                    {cast(node->operands[0], node->type), cast(node->operands[1], node->type),
                     on_host("is_constant", call(Intrinsic::IsConstant, bool_type(), {argument}))});
    }
    return node;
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
