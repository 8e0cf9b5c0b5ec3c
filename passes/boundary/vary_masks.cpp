// Keeps GCC from masking a gather with a test that is the same all along a row. Before version 14
// it fills such a mask with ones, where the processor looks at the top bit, and so loads zeros.
//
//   for (i ...)                          for (i ...)
//     if (wet[j]) b[i] = a[to[i]];  =>     if (wet[j] && in_each_lane(i)) b[i] = a[to[i]];
//
// A plain subscript may become a gather too, since its arithmetic wraps once it is out of its
// branch.
#include <algorithm>

#include "ir/walk.h"
#include "passes/boundary/steps.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

class MaskVarier {
 public:
  MaskVarier(const Region& region, const Loop& row)
      : region_(&region),
        marker_(call(Intrinsic::InEachLane, bool_type(), {region.read(row.counter)})),
        varying_{row.counter} {
    find_varying(row.body, false);
  }

  // A mask within a branch is joined with that branch's own, which varies by now.
  void run(Block& body) const {
    for (Stmt& stmt : body) {
      for (Expr* expr : expressions(stmt))
        *expr = rewrite(*expr, [&](const Expr& node) { return with_varied_test(node); });
      auto* branch = stmt.as<If>();
      if (branch && !varies(branch->condition) && may_gather(stmt))
        branch->condition = both(branch->condition, marker_);
    }
  }

 private:
  void find_varying(const Block& block, bool is_masked) {
    for (const Stmt& stmt : block) {
      const bool differs =
          is_masked ||
          std::ranges::any_of(expressions(stmt), [&](const Expr* expr) { return varies(*expr); });
      if (const auto* declare = stmt.as<Declare>(); declare && differs)
        varying_.insert(declare->symbol);
      if (const auto* store = stmt.as<Assign>();
          store && differs && store->target->operands.empty())
        varying_.insert(store->target->symbol);
      for (const Block* inner : blocks(stmt)) find_varying(*inner, differs);
    }
  }

  [[nodiscard]] bool varies(const Expr& expr) const {
    return any(expr, [&](const Expr& node) {
      return node->op == Op::Read && varying_.contains(node->symbol);
    });
  }

  // GCC gets the mask right where 32-bit subscripts pick 64-bit elements.
  [[nodiscard]] bool may_gather(const Expr& expr) const {
    return any(expr, [&](const Expr& node) {
      if (node->op != Op::Read || node->operands.empty() || !varies(node)) return false;
      const Symbol& field = (*region_)[node->symbol];
      const Expr& last = node->operands.back();
      return field.type.bits != 64 || !field.path.empty() || last->type != int_type() ||
             std::any_of(node->operands.begin(), node->operands.end() - 1,
                         [&](const Expr& outer) { return varies(outer); });
    });
  }

  [[nodiscard]] bool may_gather(const Stmt& branch) const {
    bool found = false;
    visit(branch, [&](const Stmt& stmt) {
      const auto* store = stmt.as<Assign>();
      for (const Expr* expr : expressions(stmt))
        found = found || (store && expr == &store->target
                              ? std::ranges::any_of((*expr)->operands,
                                                    [&](const Expr& at) { return may_gather(at); })
                              : may_gather(*expr));
    });
    return found;
  }

  [[nodiscard]] Expr with_varied_test(const Expr& node) const {
    std::vector<Expr> operands = node->operands;
    if ((node->op != Op::Select && node->op != Op::And && node->op != Op::Or) ||
        varies(operands[0]) ||
        std::none_of(operands.begin() + 1, operands.end(),
                     [&](const Expr& arm) { return may_gather(arm); }))
      return node;
    operands[0] = both(operands[0], marker_);
    return node.with(std::move(operands));
  }

  const Region* region_;
  Expr marker_;
  std::set<SymbolId> varying_;
};

}  // namespace

void vary_masks(const Region& region, Block& block) {
  for (Stmt& stmt : block) {
    auto* loop = stmt.as<Loop>();
    if (loop && loop->schedule.in_lanes) continue;
    if (loop && !has_loop(loop->body)) MaskVarier(region, *loop).run(loop->body);
    for (Block* inner : blocks(stmt)) vary_masks(region, *inner);
  }
}

}  // namespace stencilcc::passes
