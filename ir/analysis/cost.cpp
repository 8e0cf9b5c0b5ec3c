#include "ir/analysis/cost.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

constexpr std::int64_t division = 8;
constexpr std::int64_t library_call = 60;  // It is slow, and keeps the loop from being vectorised.

std::int64_t call_cost(Intrinsic intrinsic) {
  const Family family = info(intrinsic).family;
  if (family == Family::Instruction) return 1;
  return family == Family::Root ? 2 * division : library_call;
}

}  // namespace

std::int64_t cost(const Expr& expr) {
  std::int64_t total = 0;
  for (const Expr& operand : expr->operands) total += cost(operand);
  if (expr->op == Op::Call) return total + call_cost(expr->intrinsic);
  if (expr->op == Op::Read) return total + (expr->operands.empty() ? 0 : 1);
  const auto is_read = [](const Expr& node) { return node->op == Op::Read; };
  if (total == 0 && (expr->type.is_integer() || expr->operands.size() < 2 || !any(expr, is_read)))
    return 0;
  return total + (expr->op == Op::Divide || expr->op == Op::Remainder ? division : 1);
}

bool is_library_call(const Expr& node) {
  return node->op == Op::Call && call_cost(node->intrinsic) == library_call;
}

std::int64_t cost(const Block& block) {
  std::int64_t total = 0;
  visit(block, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) total += cost(*expr);
  });
  return total;
}

}  // namespace stencilcc::ir
