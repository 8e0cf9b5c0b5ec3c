#include "passes/cpu/fences.h"

#include <set>

#include "ir/analysis/model.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The conditions under which the loop itself makes streaming stores.
std::set<Expr> streams_of(const Loop& loop) {
  std::set<Expr> conditions;
  for (const Expr& clause : loop.schedule.line_clauses)
    if (clause->intrinsic == Intrinsic::StreamOut) conditions.insert(clause->operands.back());
  for (const Stmt& inner : loop.body)
    if (const auto* copy = inner.as<Loop>();
        copy && copy->schedule.line_copy &&
        (*copy->schedule.line_copy)->intrinsic == Intrinsic::StoreLine)
      conditions.insert((*copy->schedule.line_copy)->operands[0]);
  return conditions;
}

std::set<Expr> streams_within(const Stmt& nest) {
  std::set<Expr> conditions;
  visit(nest, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<Loop>()) conditions.merge(streams_of(*loop));
  });
  return conditions;
}

void add_to(const Model& model, Block& block, bool in_team) {
  for (std::size_t n = block.size(); n-- > 0;) {
    const Loop* loop = block[n].as<Loop>();
    const Call* next = n + 1 < block.size() ? block[n + 1].as<Call>() : nullptr;
    if (loop && next && next->call->intrinsic == Intrinsic::FinishLines) continue;
    std::set<Expr> conditions;
    if (loop)
      conditions = in_team && loop->schedule.threads ? streams_within(block[n]) : streams_of(*loop);
    if (conditions.empty())
      for (Block* inner : blocks(block[n])) add_to(model, *inner, in_team || block[n].as<Team>());
    for (const Expr& streams : conditions)
      block.insert(block.begin() + std::ptrdiff_t(n) + 1,
                   {Call{call(Intrinsic::FinishLines, int_type(),
                              {model.is_stable(streams) ? streams : boolean(true)})}});
  }
}

}  // namespace

bool has_streaming_stores(const Stmt& stmt) { return !streams_within(stmt).empty(); }

void add_fences(Region& region) { add_to(Model(region), region.body, false); }

}  // namespace stencilcc::passes
