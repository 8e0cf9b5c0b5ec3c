#include "emitters/gpu/replay.h"

#include <algorithm>

#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

template <class Kind>
bool holds(const Stmt& stmt) {
  bool found = false;
  visit(stmt, [&](const Stmt& inner) { found = found || inner.as<Kind>(); });
  return found;
}

bool keeps_to_launches(const Stmt& stmt) {
  if (stmt.as<Launch>()) return true;
  const auto may_reach_the_gpu = [](const Expr& node) {
    return node->op == Op::Call &&
           (node->intrinsic == Intrinsic::Fetch || node->intrinsic == Intrinsic::None);
  };
  return (stmt.as<Loop>() || stmt.as<While>() || stmt.as<If>() || stmt.as<Declare>() ||
          stmt.as<Assign>() || stmt.as<Swap>()) &&
         std::ranges::none_of(expressions(stmt),
                              [&](const Expr* expr) { return any(*expr, may_reach_the_gpu); }) &&
         std::ranges::all_of(blocks(stmt), [](const Block* block) {
           return std::ranges::all_of(*block, keeps_to_launches);
         });
}

}  // namespace

bool only_launches(const Stmt& stmt) {
  return (stmt.as<Loop>() || stmt.as<While>()) && holds<Launch>(stmt) && !holds<Contribute>(stmt) &&
         keeps_to_launches(stmt);
}

}  // namespace stencilcc::emitters
