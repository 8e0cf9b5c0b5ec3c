#include "frontend/jumps.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/walk.h"

namespace stencilcc::frontend {
namespace {

using namespace ir;

bool is_jump(const Stmt& stmt, SymbolId flag) {
  const auto* assign = stmt.as<Assign>();
  return assign != nullptr && assign->target->symbol == flag;
}

bool may_jump(const Stmt& stmt, SymbolId flag) { return uses(stmt).written.contains(flag); }
bool may_jump(const Block& block, SymbolId flag) { return uses(block).written.contains(flag); }

bool must_jump(const Block& block, SymbolId flag) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    return branch ? must_jump(branch->then_body, flag) && must_jump(branch->else_body, flag)
                  : is_jump(stmt, flag);
  });
}

void remove_jumps(Block& block, SymbolId flag) {
  for (Stmt& stmt : block) {
    for (Block* inner : blocks(stmt)) remove_jumps(*inner, flag);
    if (auto* branch = stmt.as<If>(); branch && branch->then_body.empty())
      *branch = {negation(branch->condition), std::move(branch->else_body), {}};
  }
  std::erase_if(block, [&](const Stmt& stmt) {
    return is_jump(stmt, flag) || (stmt.as<If>() && stmt.as<If>()->then_body.empty());
  });
}

}  // namespace

void honour_jumps(const Region& region, Block& block, SymbolId flag) {
  const auto first =
      std::ranges::find_if(block, [&](const Stmt& stmt) { return may_jump(stmt, flag); });
  if (first == block.end()) return;
  Block rest(std::make_move_iterator(first + 1), std::make_move_iterator(block.end()));
  block.erase(first + 1, block.end());
  Stmt& stmt = block.back();
  if (is_jump(stmt, flag)) return;

  const Expr going = negation(region.read(flag));
  if (auto* branch = stmt.as<If>()) {
    const bool then_jumps = must_jump(branch->then_body, flag);
    if (then_jumps || must_jump(branch->else_body, flag))
      std::ranges::move(std::exchange(rest, {}),
                        std::back_inserter(then_jumps ? branch->else_body : branch->then_body));
  } else if (auto* loop = stmt.as<While>()) {
    loop->condition = both(going, loop->condition);
  }
  for (Block* inner : blocks(stmt)) honour_jumps(region, *inner, flag);
  if (rest.empty()) return;
  honour_jumps(region, rest, flag);
  const Location location = rest.front().location;
  block.push_back({If{going, std::move(rest), {}}, location});
}

bool settle_flag(Block& block, SymbolId flag, Location location) {
  if (!may_jump(block, flag)) return false;
  if (!uses(block).read.contains(flag)) {
    remove_jumps(block, flag);
    return false;
  }
  block.insert(block.begin(), {Declare{flag, boolean(false)}, location});
  return true;
}

}  // namespace stencilcc::frontend
