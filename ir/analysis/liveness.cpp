#include "ir/analysis/liveness.h"

#include "ir/walk.h"

namespace stencilcc::ir {

ScalarFlow scalar_flow(std::span<const Stmt> stmts) {
  ScalarFlow flow;
  const auto expose = [&](SymbolId id) {
    if (!flow.defined.contains(id)) flow.exposed.insert(id);
  };
  for (const Stmt& stmt : stmts) {
    const auto* assign = stmt.as<Assign>();
    const bool sets_scalar = assign && assign->target->operands.empty();
    for (const Expr* expr : expressions(stmt)) {
      if (sets_scalar && expr == &assign->target) continue;
      visit(*expr, [&](const Expr& node) {
        if (node->op == Op::Read && node->operands.empty()) expose(node->symbol);
      });
    }
    std::vector<ScalarFlow> inner;
    for (const Block* block : blocks(stmt)) {
      inner.push_back(scalar_flow(*block));
      for (const SymbolId id : inner.back().exposed) expose(id);
    }
    if (sets_scalar) flow.defined.insert(assign->target->symbol);
    if (const auto* declare = stmt.as<Declare>()) flow.defined.insert(declare->symbol);
    if (stmt.as<If>())
      for (const SymbolId id : inner[0].defined)
        if (inner[1].defined.contains(id)) flow.defined.insert(id);
  }
  return flow;
}

std::set<SymbolId> live_before(std::span<const Stmt> stmts, std::set<SymbolId> live_after) {
  const ScalarFlow flow = scalar_flow(stmts);
  for (const SymbolId id : flow.defined) live_after.erase(id);
  live_after.insert(flow.exposed.begin(), flow.exposed.end());
  return live_after;
}

}  // namespace stencilcc::ir
