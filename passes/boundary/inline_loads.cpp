// Puts a load from a line buffer in the place of its only use.
//
//   const double lap_im1 = lap_row[i - 1];    =>    const double flux = lap - lap_row[i - 1];
//   const double flux = lap - lap_im1;
//
// Legal when only declarations lie in between. The use must be unconditional, or the loop might
// need masks.
#include <algorithm>

#include "ir/walk.h"
#include "passes/boundary/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Whether the statement only computes a value, which uses the variable once, whatever happens.
bool uses_once(const Stmt& stmt, SymbolId id) {
  if (!stmt.as<Declare>() && !stmt.as<Assign>()) return false;
  int count = 0;
  bool has_choice = false;
  for (const Expr* expr : expressions(stmt))
    visit(*expr, [&](const Expr& node) {
      count += node->op == Op::Read && node->symbol == id ? 1 : 0;
      has_choice =
          has_choice || node->op == Op::Select || node->op == Op::And || node->op == Op::Or;
    });
  return count == 1 && !has_choice;
}

void inline_in(Block& block, const std::set<SymbolId>& buffers,
               const std::set<SymbolId>& variables) {
  for (std::size_t n = block.size(); n-- > 0;) {
    for (Block* inner : blocks(block[n])) inline_in(*inner, buffers, variables);
    const auto* load = block[n].as<Declare>();
    if (!load || !load->value || (*load->value)->op != Op::Read ||
        (*load->value)->operands.empty() || !buffers.contains((*load->value)->symbol) ||
        variables.contains(load->symbol) || !block[n].comment.empty())
      continue;
    const auto is_user = [&](const Stmt& stmt) { return touches(stmt, load->symbol); };
    const auto next = block.begin() + std::ptrdiff_t(n) + 1;
    const auto user = std::find_if(next, block.end(), is_user);
    if (user == block.end() || std::any_of(user + 1, block.end(), is_user) ||
        !uses_once(*user, load->symbol) ||
        !std::all_of(next, user, [](const Stmt& stmt) { return stmt.as<Declare>() != nullptr; }))
      continue;
    for (Expr* expr : expressions(*user)) *expr = substitute(*expr, {{load->symbol, *load->value}});
    block.erase(next - 1);
  }
}

}  // namespace

void inline_loads(Region& region) {
  std::set<SymbolId> buffers = swapped(region.body);
  std::erase_if(buffers, [&](SymbolId id) { return region[id].storage != Storage::PerThread; });
  if (!buffers.empty()) inline_in(region.body, buffers, assigned(region.body));
}

}  // namespace stencilcc::passes
