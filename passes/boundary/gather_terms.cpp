// Writes the sums that unrolling has left as a person would.
//
//   s = 0;  t = 0;
//   s += a[i - 1];  t += b[i - 1];    =>    s = 0 + a[i - 1] + a[i];
//   s += a[i];  t += b[i];                  t = 0 + b[i - 1] + b[i];
//
// The terms keep their order. Legal when each is an element, and the statements that it passes only
// set other variables, and do not read the sum.
#include <set>

#include "ir/walk.h"
#include "passes/boundary/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The local scalar that the statement sets.
std::optional<SymbolId> variable_set_by(const Region& region, const Stmt& stmt) {
  const auto* declare = stmt.as<Declare>();
  const auto* store = stmt.as<Assign>();
  if (!store && !(declare && declare->value)) return std::nullopt;
  const SymbolId id = store ? store->target->symbol : declare->symbol;
  return region[id].role == Role::Local && !region[id].is_field() ? std::optional(id)
                                                                  : std::nullopt;
}

// The element that the statement adds to a local scalar.
std::optional<Expr> added_element(const Region& region, const Stmt& stmt) {
  const auto* store = stmt.as<Assign>();
  if (!store || !variable_set_by(region, stmt) || !stmt.comment.empty() ||
      store->value->op != Op::Add || store->value->operands[0] != store->target)
    return std::nullopt;
  const Expr& term = store->value->operands[1];
  return term->op == Op::Read && !term->operands.empty() && !mentions(term, store->target->symbol)
             ? std::optional(term)
             : std::nullopt;
}

// Adds the term to the last statement that sets the sum, if it can get there.
bool add_to_last(const Region& region, Block& before, SymbolId sum, const Expr& term) {
  for (std::size_t n = before.size(); n-- > 0;) {
    Stmt& stmt = before[n];
    const auto id = variable_set_by(region, stmt);
    if (id == sum) {
      Expr& value = stmt.as<Assign>() ? stmt.as<Assign>()->value : *stmt.as<Declare>()->value;
      value = binary(Op::Add, value, term);
      return true;
    }
    if (!id || mentions(term, *id) || touches(stmt, sum)) return false;
  }
  return false;
}

}  // namespace

void gather_terms(const Region& region, Block& block) {
  std::multiset<std::pair<Location, SymbolId>> copies;
  for (const Stmt& stmt : block)
    if (added_element(region, stmt)) copies.emplace(stmt.location, *variable_set_by(region, stmt));
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks(stmt)) gather_terms(region, *inner);
    const auto term = added_element(region, stmt);
    const auto sum = variable_set_by(region, stmt);
    if (!term || copies.count({stmt.location, *sum}) < 2 ||
        !add_to_last(region, result, *sum, *term))
      result.push_back(std::move(stmt));
  }
  block = std::move(result);
}

}  // namespace stencilcc::passes
