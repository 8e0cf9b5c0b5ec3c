// Local integers from before the site that copy a member or a global, such as a stride.
//
//   const long row = grid.sx;                       declined row != grid.sx
//   for (...) f[j * grid.sx + i + row] = ...   =>   for (...) f[j * grid.sx + i + grid.sx] = ...
//
// The original may have changed since, so they are compared on entry.
#include "frontend/builder.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

// Null unless the symbol is a local integer that keeps the value with which it was declared.
const clang::Expr* Builder::first_value(SymbolId id) const {
  if (!origins_.contains(id) || properties_.contains(id)) return nullptr;
  const clang::VarDecl* variable = origins_.at(id).variable;
  const bool keeps_it = variable && variable == origins_.at(id).decl && stable_.contains(id) &&
                        region_[id].type.is_integer() && !llvm::isa<clang::ParmVarDecl>(variable) &&
                        variable->hasLocalStorage() && variable->getType()->isIntegerType() &&
                        !usage_.of(kernel_.function).irregular;
  return keeps_it ? variable->getInit() : nullptr;
}

void Builder::see_through_copies() {
  if (!unit_.for_host) return;
  const ir::Uses used = ir::uses(region_.body);
  ir::Substitution formulas;
  const std::function<Expr(const Expr&)> expanded = [&](const Expr& node) -> Expr {
    if (node->op != ir::Op::Read || !first_value(node->symbol)) return node;
    if (formulas.try_emplace(node->symbol, node).second)
      if (const auto formula = integer_formula(first_value(node->symbol));
          formula && (*formula)->type == node->type)
        if (const Expr whole = ir::rewrite(*formula, expanded); ir::node_count(whole) < 32)
          formulas[node->symbol] = whole;
    return formulas.at(node->symbol);
  };
  // Only what the site reads anyway is known to be there still.
  const auto is_risky = [&](const Expr& node) {
    return node->op == ir::Op::Divide || node->op == ir::Op::Remainder ||
           (node->op == ir::Op::Read && !is_invariant(node) &&
            (!node->operands.empty() || !used.read.contains(node->symbol)));
  };
  ir::Substitution copies;
  for (const SymbolId id : used.read) {
    if (!first_value(id)) continue;
    const Expr formula = expanded(region_.read(id));
    if (is_invariant(formula) || ir::any(formula, is_risky) || may_change(formula, used.written))
      continue;
    copies[id] = formula;
    region_.decline_if(ir::binary(ir::Op::NotEqual, region_.read(id), formula));
  }
  ir::substitute(region_.body, copies);
}

}  // namespace stencilcc::frontend
