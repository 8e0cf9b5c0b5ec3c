// Adds what the code needs once its loops have their last form. It may be run twice.
#include <bit>

#include <algorithm>
#include "ir/analysis/model.h"
#include "ir/analysis/scope.h"
#include "ir/calls.h"
#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/boundary/steps.h"
#include "passes/cpu/fences.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

void mark_block(Stmt& stmt) {
  constexpr std::int64_t most = 16;
  Loop* loop = stmt.as<Loop>();
  if (!loop || !loop->schedule.simd || loop->schedule.threads || loop->schedule.line_lanes > 0 ||
      constant_value(loop->first) || constant_value(loop->step) != 1)
    return;
  const std::int64_t trips = constant_difference(loop->bound, loop->first).value_or(0);
  if (trips > 1 && trips <= most && std::has_single_bit(std::uint64_t(trips)))
    loop->schedule.block_lanes = static_cast<int>(trips);
}

// OpenMP adds the step to the bound, which the source does not, so a large one could overflow.
void widen_for_step(Region& region, Stmt& stmt) {
  Loop* loop = stmt.as<Loop>();
  if (!loop || constant_value(loop->step) || region[loop->counter].type == wide_type()) return;
  region[loop->counter].type = wide_type();
  substitute(loop->body, {{loop->counter, region.read(loop->counter)}});
}

If* plain_branch(Stmt& stmt) {
  If* branch = stmt.as<If>();
  return branch && branch->else_body.empty() && !branch->then_body.empty() ? branch : nullptr;
}

// The statements of a branch whose test is made elsewhere.
Block opened(Stmt stmt) {
  Block body = std::move(stmt.as<If>()->then_body);
  if (!stmt.comment.empty())
    body[0].comment = stmt.comment + (body[0].comment.empty() ? "" : "\n") + body[0].comment;
  return body;
}

// Clipping and peeling leave tests around single statements. Those that follow each other, or hold
// only each other, become one. Vector loops keep the branches that their masks are made from.
void join_branches(const Model& model, Block& block) {
  Block result;
  for (Stmt& stmt : block) {
    If* last = result.empty() ? nullptr : plain_branch(result.back());
    if (const If* own = plain_branch(stmt);
        last && own && last->condition == own->condition && model.is_positional(own->condition))
      std::ranges::move(opened(std::move(stmt)), std::back_inserter(last->then_body));
    else
      result.push_back(std::move(stmt));
  }
  for (Stmt& stmt : result) {
    if (const auto* loop = stmt.as<Loop>();
        loop && (loop->schedule.simd || loop->schedule.in_lanes))
      continue;
    for (Block* inner : blocks(stmt)) join_branches(model, *inner);
    If* outer = plain_branch(stmt);
    if (!outer || outer->then_body.size() != 1 || !plain_branch(outer->then_body[0])) continue;
    outer->condition = both(outer->condition, outer->then_body[0].as<If>()->condition);
    outer->then_body = opened(std::move(outer->then_body[0]));
  }
  block = std::move(result);
}

// Under `omp simd` a compiler moves interleaved accesses past each other, unless it sees that they
// meet. So two of one iteration that may meet unseen rule it out.
bool may_be_reordered(const Region& region, const Loop& loop) {
  const std::vector<Access> all = accesses(region, loop.body, nullptr);
  const auto is_interleaved = [&](const Access& access) {
    const auto axis = last_axis_with(access, loop.counter);
    return axis && (!region[access.symbol].path.empty() ||
                    std::abs(constant_value(loop.step).value_or(1)) > 1 ||
                    constant_value(*region[access.symbol].axes[*axis].stride) > 1 ||
                    std::abs(Polynomial(access.index[*axis])
                                 .coefficient(loop.counter)
                                 .value_or(0)
                                 .as_constant()
                                 .value_or(0)) > 1);
  };
  const auto may_meet_unseen = [&](const Access& a, const Access& b) {
    if (a.symbol != b.symbol)
      return !are_known_apart(region, region.owner(a.symbol), region.owner(b.symbol));
    return !std::ranges::equal(a.index, b.index, [](const Expr& x, const Expr& y) {
      return constant_difference(x, y).has_value();
    });
  };
  for (auto store = all.begin(); store != all.end(); ++store)
    if (store->write && !store->index.empty() && is_interleaved(*store) &&
        std::any_of(store + 1, all.end(), [&](const Access& later) {
          return !later.index.empty() && is_interleaved(later) && may_meet_unseen(*store, later);
        }))
      return true;
  return false;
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

void keep_order_within_iterations(Region& region, Context& context) {
  modify(region.body, [&](Stmt& stmt) {
    auto* loop = stmt.as<Loop>();
    if (!loop || !loop->schedule.simd || !may_be_reordered(region, *loop)) return;
    loop->schedule.simd = loop->schedule.strided = false;
    loop->schedule.line_lanes = 0;
    loop->schedule.line_clauses.clear();
    rewrite(loop->body, [](const Expr& node) {
      return node->intrinsic == Intrinsic::Shifted ? node->operands[1] : node;
    });
    context.refused(stmt.location, "the " + region[loop->counter].name +
                                       " loop is left to the compiler to vectorise, as its "
                                       "interleaved arrays may be the same");
  });
}

void finish_statements(Region& region) {
  add_fences(region);
  modify(region.body, mark_block);
  if (region.platform == Platform::Host && region.stage == Stage::Oir) {
    join_branches(Model(region), region.body);
    vary_masks(region, region.body);
  }
  modify(region.body, [&](Stmt& stmt) { widen_for_step(region, stmt); });
  if (region.on_device()) add_fetches(region, region.body);
}

}  // namespace stencilcc::passes
