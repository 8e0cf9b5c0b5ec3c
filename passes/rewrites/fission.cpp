#include "passes/rewrites/fission.h"

#include <algorithm>
#include <utility>

#include "ir/libm_barrier.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;

namespace {

// Whether each store has the counter as a subscript of its own, and so no place that depends on it.
bool counts_components(const Region& region, const Loop& loop) {
  bool bounds_read_it = false;
  visit(loop.body, [&](const Stmt& stmt) {
    bounds_read_it |= stmt.as<Loop>() && header_mentions(*stmt.as<Loop>(), loop.counter);
  });
  const std::vector<Access> all = accesses(region, loop.body, nullptr);
  return !bounds_read_it && loop.body.size() == 1 && loop_depth(loop.body) > 1 &&
         std::ranges::all_of(all, [&](const Access& access) {
           return !access.write || std::ranges::any_of(access.index, [&](const Expr& index) {
             return Polynomial(index).as_symbol() == loop.counter;
           });
         });
}

}  // namespace

bool is_partial(const Expr& node) {
  return node->op == Op::Divide || node->op == Op::Remainder || node->op == Op::ShiftLeft ||
         node->op == Op::ShiftRight;
}

std::optional<std::int64_t> constant_trips(const Loop& loop) {
  constexpr std::int64_t far = 1 << 20;
  const auto first = constant_value(loop.first);
  const auto bound = constant_value(loop.bound);
  if (!first || !bound || constant_value(loop.step) != 1 || *first < -far || *bound > far ||
      *first >= *bound || loop.schedule != Schedule() || has_inexact_call(loop.body))
    return std::nullopt;
  // A compiler would warn of a division by zero, or of a shift, that a condition guards.
  bool is_risky = false;
  visit(loop.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt))
      is_risky = is_risky || any(*expr, [&](const Expr& node) {
                   return is_partial(node) && node->operands[1]->type.is_integer() &&
                          mentions(node->operands[1], loop.counter);
                 });
  });
  return is_risky ? std::nullopt : std::optional(*bound - *first);
}

Block unrolled(Region& region, const Stmt& loop) {
  const Loop& own = *loop.as<Loop>();
  Block result;
  for (std::int64_t value = *constant_value(own.first); value < constant_value(own.bound);
       ++value) {
    Block copy = clone(region, own.body);
    substitute_counters(copy, {{own.counter, integer(value)}});
    if (!result.empty()) modify(copy, [](Stmt& stmt) { stmt.comment.clear(); });
    std::ranges::move(copy, std::back_inserter(result));
  }
  if (!result.empty() && result[0].comment.empty()) result[0].comment = loop.comment;
  return result;
}

Block unroll_short_loops(Region& region, Block block) {
  constexpr std::int64_t few = 4;
  for (std::size_t n = block.size(); n-- > 0;)
    if (const auto* loop = block[n].as<Loop>();
        loop && constant_trips(*loop).value_or(few + 1) <= few && has_loop(loop->body) &&
        !counts_components(region, *loop))
      replace(block, n, unrolled(region, block[n]));
  return block;
}

void distribute(Region& region, Dependences& dependences, Block& block, const Scope& scope,
                const std::function<bool(Stmt&, const Scope&)>& is_wanted, Verdict& verdict) {
  Block result;
  for (Stmt& stmt : block) {
    const auto* branch = stmt.as<If>();
    Verdict legal = Verdict::no("");
    if (branch && branch->else_body.empty() && dependences.model().is_positional(branch->condition))
      legal = {};
    if (const auto* loop = stmt.as<Loop>();
        loop && dependences.model().is_positional(loop->first) &&
        dependences.model().is_positional(loop->bound) && is_wanted(stmt, scope))
      legal = dependences.is_parallel(*loop, scope);
    if (!legal || !is_wanted(stmt, scope)) {
      result.push_back(std::move(stmt));
      continue;
    }
    Block& body = *blocks(stmt)[0];
    distribute(region, dependences, body, inside(scope, stmt), is_wanted, verdict);
    if (std::ranges::any_of(body, [](const Stmt& part) { return part.as<Declare>() != nullptr; })) {
      result.push_back(std::move(stmt));
      continue;
    }
    verdict &= legal;
    for (Stmt& part : std::exchange(body, {})) {
      body = {std::move(part)};
      result.push_back(std::move(clone(region, {stmt})[0]));
      stmt.comment.clear();
    }
  }
  block = std::move(result);
}

}  // namespace stencilcc::passes
