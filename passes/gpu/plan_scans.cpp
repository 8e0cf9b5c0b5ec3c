// Finds how far a gather or a scatter reaches, by going through its subscripts before any copy.
//
//   for (c ...) b[c] = a[from[c]];    =>    scan a { for (c ...) assert(stencil_reach(from[c])) }
//
// Possible when those subscripts, and the conditions on the way to them, read nothing that the
// region stores to.

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/analysis/liveness.h"
#include "ir/layout.h"
#include "ir/path.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gpu/steps.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool may_trap(const Expr& node) {
  return node->op == Op::Divide || node->op == Op::Remainder ||
         (node->op == Op::Read && !node->operands.empty());
}

bool is_floating(const Expr& node) { return node->type.kind == Kind::Floating; }

// The region's statements, with a local copy of each of the function's variables that they set.
Block with_own_variables(Region& region) {
  Block body = region.body;
  const std::set<SymbolId> exposed = scalar_flow(body).exposed;
  for (const SymbolId id : assigned(region.body)) {
    const Symbol& old = region[id];
    if (old.is_field() || old.role != Role::External || old.sharing != Sharing::None) continue;
    const SymbolId copy = region.add({.name = old.name, .type = old.type});
    rename(body, {{id, copy}});
    body.insert(body.begin(),
                {Declare{copy, exposed.contains(id) ? region.read(id) : integer(0, old.type)}});
  }
  return body;
}

void add_reaches(const Region& region, SymbolId field, const Stmt& stmt, Block& result) {
  std::set<std::pair<Expr, Expr>> done;
  for (const Expr* expr : expressions(stmt)) {
    for (const Access& access : reads(region, *expr, nullptr)) {
      if (region.owner(access.symbol) != field) continue;
      const Symbol& shape = region[access.symbol];
      const Expr offset =
          flat_offset(row_of(shape), row_part(shape, access.index)).expr(wide_type());
      Expr guard = boolean(true);
      // A span may hold too much, so a test of data is left out where the offset does not need it.
      for (const Enclosing* level : levels(access.scope))
        if (any(offset, may_trap) || !any(*level->condition, is_floating))
          guard = both(guard, *level->condition);
      if (!done.emplace(guard, offset).second) continue;
      const Stmt reach = {Assert{call(Intrinsic::Reach, bool_type(), {offset})}, stmt.location};
      result.push_back(guard == boolean(true) ? reach
                                              : Stmt{If{guard, {reach}, {}}, stmt.location});
    }
  }
}

// The statements that set local scalars, with a mark for each use of the field.
Block marked(const Region& region, SymbolId field, const Block& block) {
  Block result;
  for (Stmt stmt : block) {
    add_reaches(region, field, stmt, result);
    stmt.comment.clear();
    for (Block* inner : blocks(stmt)) *inner = marked(region, field, *inner);
    if (auto* loop = stmt.as<While>()) add_reaches(region, field, stmt, loop->body);
    const auto* store = stmt.as<Assign>();
    const bool is_lasting = store && (!store->target->operands.empty() ||
                                      region[store->target->symbol].role != Role::Local);
    if (!is_lasting && !stmt.as<Assert>() && !stmt.as<Swap>()) result.push_back(std::move(stmt));
  }
  return result;
}

// A time loop would only go through the same subscripts again.
void drop_repetitions(Block& body) {
  innermost_first(body, nullptr, [](Block& block, const Scope&) {
    for (Stmt& stmt : block) {
      Loop* loop = stmt.as<Loop>();
      if (!loop) continue;
      loop->notes.clear();
      if (!uses(loop->body).read.contains(loop->counter) &&
          std::ranges::includes(declared(loop->body), assigned(loop->body)))
        stmt.node = If{runs_at_all(header(*loop)), std::move(loop->body), {}};
    }
  });
}

}  // namespace

void plan_scans(Region& region) {
  std::set<SymbolId> stored;
  for (const SymbolId id : assigned(region.body)) stored.insert(region.owner(id));
  for (auto& [field, transfer] : region.transfers) {
    if (is_bounded(region, field) || swap_group(region, field).size() > 1) continue;
    Block scan = marked(region, field, with_own_variables(region));
    remove_unused(region, scan);
    const bool is_known = std::ranges::all_of(uses(scan).read, [&](SymbolId id) {
      const Symbol& symbol = region[id];
      if (symbol.role != Role::External) return !symbol.is_field();
      const bool is_copied = !symbol.is_field() && symbol.sharing == Sharing::None;
      return is_copied || (!stored.contains(region.owner(id)) && !symbol.may_change);
    });
    if (!is_known) continue;
    drop_repetitions(scan);
    transfer.scan = clone(region, std::move(scan));
  }
}

}  // namespace stencilcc::passes
