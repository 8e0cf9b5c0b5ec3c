#include "ir/analysis/scope.h"

#include <algorithm>

#include "ir/walk.h"

namespace stencilcc::ir {

Header header(const Loop& loop) { return {loop.counter, loop.first, loop.bound, loop.step}; }

bool runs_backward(const Expr& step) { return constant_value(step).value_or(1) < 0; }

Scope under(const Scope& scope, const Expr& condition) {
  return std::make_shared<const Enclosing>(Enclosing{.outer = scope, .condition = condition});
}

Scope inside(const Scope& scope, const Header& loop) {
  return std::make_shared<const Enclosing>(
      Enclosing{.outer = scope, .repeats = true, .loop = loop});
}

Scope inside(const Scope& scope, const Stmt& stmt, std::size_t block) {
  if (const auto* loop = stmt.as<Loop>()) return inside(scope, header(*loop));
  if (const auto* branch = stmt.as<If>())
    return under(scope, block == 0 ? branch->condition : negation(branch->condition));
  // Nothing is known of when a call has its effects.
  if (const auto* made = stmt.as<Call>())
    return under(scope, call(Intrinsic::GoesOn, bool_type(), {made->call}));
  if (!stmt.as<While>()) return scope;
  return std::make_shared<const Enclosing>(Enclosing{.outer = scope, .repeats = true});
}

Scope operand_scope(const Scope& scope, const Expr& expr, std::size_t operand) {
  const bool guards = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
  if (!guards || operand == 0) return scope;
  const Expr& guard = expr->operands[0];
  return under(scope, expr->op == Op::Or || operand == 2 ? negation(guard) : guard);
}

Scope unseen_copy(const Scope& scope) {
  if (!scope) return nullptr;
  return std::make_shared<const Enclosing>(
      Enclosing{unseen_copy(scope->outer), scope->repeats, scope->loop, scope->condition});
}

std::vector<const Enclosing*> levels(const Scope& scope, const Scope& outer) {
  std::vector<const Enclosing*> result;
  for (const Enclosing* level = scope.get(); level != outer.get(); level = level->outer.get())
    result.push_back(level);
  std::ranges::reverse(result);
  return result;
}

std::vector<Header> loops(const Scope& scope, const Scope& outer) {
  std::vector<Header> result;
  for (const Enclosing* level : levels(scope, outer))
    if (level->loop) result.push_back(*level->loop);
  return result;
}

Expr rewrite(const Expr& expr, const Scope& scope, const ScopedRewriter& rewriter) {
  Expr result = expr;
  for (std::size_t n = 0; n < expr->operands.size(); ++n) {
    const Expr operand = rewrite(expr->operands[n], operand_scope(scope, result, n), rewriter);
    if (&*operand == &*expr->operands[n]) continue;
    std::vector<Expr> operands = result->operands;
    operands[n] = operand;
    result = result.with(std::move(operands));
  }
  return rewriter(result, scope);
}

void outermost_first(Block& block, const Scope& scope, const BlockAction& action) {
  action(block, scope);
  for (Stmt& stmt : block) {
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      outermost_first(*inner[n], inside(scope, stmt, n), action);
  }
}

void innermost_first(Block& block, const Scope& scope, const BlockAction& action) {
  for (Stmt& stmt : block) {
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      innermost_first(*inner[n], inside(scope, stmt, n), action);
  }
  action(block, scope);
}

}  // namespace stencilcc::ir
