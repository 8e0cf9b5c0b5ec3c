// Adds what the code needs once its loops have their last form. It may be run twice.
#include <bit>

#include "ir/analysis/scope.h"
#include "ir/calls.h"
#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/boundary/steps.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

// Streaming stores are not ordered with later ones, so a fence follows the loop that makes them.
void add_fences(Block& block) {
  for (std::size_t n = block.size(); n-- > 0;) {
    const Loop* loop = block[n].as<Loop>();
    const Call* next = n + 1 < block.size() ? block[n + 1].as<Call>() : nullptr;
    if (!loop || (next && next->call->intrinsic == Intrinsic::FinishLines)) continue;
    std::set<Expr> conditions;
    for (const Stmt& inner : loop->body)
      if (const auto* copy = inner.as<Loop>();
          copy && copy->schedule.line_copy &&
          (*copy->schedule.line_copy)->intrinsic == Intrinsic::StoreLine)
        conditions.insert((*copy->schedule.line_copy)->operands[0]);
    for (const Expr& streams : conditions)
      block.insert(block.begin() + std::ptrdiff_t(n) + 1,
                   {Call{call(Intrinsic::FinishLines, int_type(), {streams})}});
  }
}

void mark_block(Stmt& stmt) {
  constexpr std::int64_t most = 16;
  Loop* loop = stmt.as<Loop>();
  if (!loop || !loop->schedule.simd || loop->schedule.threads || constant_value(loop->first) ||
      constant_value(loop->step) != 1)
    return;
  const std::int64_t trips = constant_difference(loop->bound, loop->first).value_or(0);
  if (trips > 1 && trips <= most && std::has_single_bit(std::uint64_t(trips)))
    loop->schedule.block_lanes = static_cast<int>(trips);
}

// A slice is an address, and stays that of the device's element.
Expr with_fetches(const Region& region, const Expr& expr) {
  if (is_slice(expr) || expr->intrinsic == Intrinsic::Fetch) return expr;
  std::vector<Expr> operands;
  for (const Expr& operand : expr->operands) operands.push_back(with_fetches(region, operand));
  const Expr node = expr.with(std::move(operands));
  const bool is_away =
      node->op == Op::Read && region[region.owner(node->symbol)].storage == Storage::Device;
  return is_away ? call(Intrinsic::Fetch, node->type, {node}) : node;
}

// What the host's own expressions read on the device is copied from there.
void add_fetches(const Region& region, Block& block) {
  for (Stmt& stmt : block) {
    if (stmt.as<Launch>()) continue;
    for (Expr* expr : expressions(stmt)) *expr = with_fetches(region, *expr);
    if (!stmt.as<Call>())
      for (Block* inner : blocks(stmt)) add_fetches(region, *inner);
  }
}

}  // namespace

void finish_statements(Region& region) {
  innermost_first(region.body, nullptr, [](Block& block, const Scope&) { add_fences(block); });
  modify(region.body, mark_block);
  if (region.on_device()) add_fetches(region, region.body);
}

}  // namespace stencilcc::passes
